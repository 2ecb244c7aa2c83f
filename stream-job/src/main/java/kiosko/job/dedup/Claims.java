package kiosko.job.dedup;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import kiosko.spark.session.DriverEndpoint;

/**
 * Lends the index to the tasks of one batch. Each sends a chunk's fingerprints and waits to hear
 * which are repeats, so it writes every record in the pass that reads it, and nothing is shuffled
 * or held. Closing this takes back all that they claimed, unless it was kept.
 */
public final class Claims implements AutoCloseable {
  /** What a task claims ids through. */
  public record Client(DriverEndpoint.Client driver) implements Serializable {
    public DedupResult claim(FingerprintBatch orders) {
      return new DedupResult(driver.ask(orders.words()));
    }
  }

  /** The batch must be read again. The index is as it was before, once the claims are closed. */
  public static final class TaskLostException extends RuntimeException {
    private TaskLostException() {
      super("Spark lost a task after its orders had claimed their ids");
    }
  }

  private record Claim(FingerprintBatch orders, DedupResult result) {}

  private final DuplicateIndex index;

  private final DriverEndpoint endpoint;
  private final List<Claim> pending = new ArrayList<>();
  private long accepted;
  private boolean ended;
  private boolean isHalfClaimed;

  public Claims(DuplicateIndex index) {
    this.index = index;

    this.endpoint = new DriverEndpoint(words -> claim(new FingerprintBatch(words)).codes());
  }

  public Client client() {
    return new Client(endpoint.client());
  }

  /**
   * Takes no more claims, and throws unless each claim that was accepted has its rows. A task that
   * Spark has run again takes its first attempt's orders for duplicates.
   */
  public synchronized void end(long enriched) {
    ended = true;
    requireWhole();
    if (accepted != enriched) {
      throw new TaskLostException();
    }
  }

  /** The ids stay claimed, whatever follows. */
  public synchronized void keep() {
    pending.clear();
  }

  @Override
  public synchronized void close() {
    ended = true;
    endpoint.close();
    pending.forEach(claim -> index.release(claim.orders, claim.result));
    pending.clear();
  }

  private synchronized DedupResult claim(FingerprintBatch orders) {
    if (ended) {
      throw new IllegalStateException("The batch has ended");
    }
    requireWhole();
    isHalfClaimed = true;
    DedupResult result = index.classify(orders);
    isHalfClaimed = false;
    pending.add(new Claim(orders, result));
    if (orders.rule() != FingerprintBatch.Rule.MARK) {
      for (int order = 0; order < orders.size(); order++) {
        accepted += result.of(order) == null ? 1 : 0;
      }
    }
    return result;
  }

  /**
   * A chunk that failed halfway has left ids that cannot be taken back, so the job must recover.
   */
  private void requireWhole() {
    if (isHalfClaimed) {
      throw new IllegalStateException("The index failed while orders claimed their ids");
    }
  }
}
