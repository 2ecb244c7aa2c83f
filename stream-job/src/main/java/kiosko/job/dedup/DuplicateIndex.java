package kiosko.job.dedup;

import com.google.common.primitives.Longs;
import java.util.stream.Stream;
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
  DedupResult classify(FingerprintBatch fingerprints) {
    int tag = tag(window.current());
    DedupResult result = new DedupResult(new byte[fingerprints.size()]);
    for (int order = 0; order < fingerprints.size(); order++) {
      long stored = put(fingerprints, order, tag);
      if (stored != IndexShard.ABSENT) {
        result.reject(order, fingerprints.matches(order, (int) stored));
      }
    }
    return result;
  }

  /** Undoes {@link #classify}. */
  void release(FingerprintBatch fingerprints, DedupResult result) {
    for (int order = 0; order < fingerprints.size(); order++) {
      if (result.of(order) == null) {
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
    MEMORY.requireRoom(next.remembered());
  }

  public long size() {
    return Stream.of(shards).mapToLong(IndexShard::size).sum();
  }

  public long bytes() {
    return Stream.of(shards).mapToLong(IndexShard::bytes).sum();
  }

  void restore(FingerprintBatch fingerprints, Generation generation) {
    int tag = tag(generation);
    for (int order = 0; order < fingerprints.size(); order++) {
      put(fingerprints, order, tag);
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
