package kiosko.job.dedup;

import com.google.common.primitives.Longs;
import java.util.stream.Stream;
import kiosko.job.dedup.FingerprintBatch.Rule;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.DuplicateWindow.Generation;

/**
 * The ids of the duplicate window, in the driver's memory at 20 to 29 bytes each.
 *
 * <p>An order claims its id before it is committed, through {@link Claims}.
 */
public final class DuplicateIndex {
  private static final int SHARDS = 256;
  private static final int READ_AHEAD = 64;
  private static final int TAGS = 255;
  private static final IndexMemory MEMORY = IndexMemory.ofThisProcess();

  private final IndexShard[] shards =
      Stream.generate(IndexShard::new).limit(SHARDS).toArray(IndexShard[]::new);
  private DuplicateWindow window;

  @SuppressWarnings("UnusedVariable") // Storing it keeps the compiler from dropping the reads.
  private long readAhead;

  /** Reserves room for the backlog at once, which is far cheaper than growing. */
  public DuplicateIndex(DuplicateWindow window, long backlog) {
    this.window = window;
    MEMORY.requireRoom(window.remembered());
    long expected = Longs.min(window.remembered() + backlog, window.orders(), MEMORY.maxIds());
    for (IndexShard shard : shards) {
      shard.reserve((int) (Math.max(window.remembered(), expected) / SHARDS));
    }
  }

  public DuplicateWindow window() {
    return window;
  }

  /** Lets each order claim its id, in order, and returns those that could not. */
  public DedupResult classify(FingerprintBatch fingerprints) {
    int tag = tag(window.current());
    Rule rule = fingerprints.rule();
    DedupResult result = new DedupResult(new byte[fingerprints.size()]);
    for (int order = 0; order < fingerprints.size(); order++) {
      long high = fingerprints.idHigh(order);
      if (rule == Rule.MARK && fingerprints.content(order, 0) == FingerprintBatch.ASK) {
        if (shardOf(high).contains(high, fingerprints.idLow(order))) {
          result.reject(order, false);
        } else {
          result.acceptKnown(order);
        }
        continue;
      }
      long stored = put(fingerprints, order, tag);
      if (stored == IndexShard.ABSENT) {
        continue;
      }
      boolean isSame = fingerprints.matches(order, (int) stored);
      if (isSame && (rule == Rule.IN_ONE_PARTITION || rule == Rule.MARK)) {
        // An order that keeps changing is never forgotten.
        shardOf(high).retag(high, fingerprints.idLow(order), tag);
        result.acceptKnown(order);
      } else {
        result.reject(order, isSame);
      }
    }
    return result;
  }

  /** Undoes {@link #classify}. */
  void release(FingerprintBatch fingerprints, DedupResult result) {
    for (int order = 0; order < fingerprints.size(); order++) {
      if (result.isStored(order)) {
        shardOf(fingerprints.idHigh(order))
            .remove(fingerprints.idHigh(order), fingerprints.idLow(order));
      }
    }
  }

  /** Follows the window of a commit that has landed. */
  public void advanceTo(DuplicateWindow next) {
    long oldestKept = next.generations().get(0).number();
    for (Generation generation : window.generations()) {
      if (generation.number() < oldestKept) {
        Stream.of(shards).forEach(shard -> shard.forget(tag(generation)));
      }
    }
    window = next;
    MEMORY.requireRoom(Math.max(next.remembered(), size()));
  }

  public long size() {
    return Stream.of(shards).mapToLong(IndexShard::size).sum();
  }

  public long bytes() {
    return Stream.of(shards).mapToLong(IndexShard::bytes).sum();
  }

  void restore(FingerprintBatch fingerprints, Generation generation) {
    int tag = tag(generation);
    boolean inRows = fingerprints.rule() == Rule.ONCE_WITH_ITEMS;
    for (int order = 0; order < fingerprints.size(); order++) {
      if (put(fingerprints, order, tag) != IndexShard.ABSENT && inRows) {
        long high = fingerprints.idHigh(order);
        shardOf(high)
            .addContent(high, fingerprints.idLow(order), fingerprints.content(order, 0), tag);
      }
    }
  }

  private long put(FingerprintBatch fingerprints, int order, int tag) {
    // Every lookup misses the cache. Reading some ahead lets the misses overlap.
    if (order % READ_AHEAD == 0) {
      long read = 0;
      for (int ahead = order; ahead < Math.min(fingerprints.size(), order + READ_AHEAD); ahead++) {
        read ^= shardOf(fingerprints.idHigh(ahead)).touch(fingerprints.idHigh(ahead));
      }
      readAhead = read;
    }
    long idHigh = fingerprints.idHigh(order);
    return shardOf(idHigh)
        .putIfAbsent(idHigh, fingerprints.idLow(order), fingerprints.content(order, 0), tag);
  }

  private IndexShard shardOf(long idHigh) {
    return shards[(int) (idHigh >>> (Long.SIZE - Byte.SIZE))];
  }

  private static int tag(Generation generation) {
    return 1 + (int) (generation.number() % TAGS);
  }
}
