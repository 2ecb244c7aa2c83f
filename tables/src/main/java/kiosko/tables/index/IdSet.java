package kiosko.tables.index;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Fingerprints of ids, 96 bits each, with 32 bits of content. The recent ones are in memory, and an
 * {@link IdIndex} keeps the others in sorted runs. One thread uses it at a time.
 */
public final class IdSet {
  public static final long ABSENT = -1;

  private static final int SHARDS = 256;

  private final boolean sumsContent;
  private final IdShard[] shards =
      Stream.generate(IdShard::new).limit(SHARDS).toArray(IdShard[]::new);
  private SortedRun[] newestFirst = {};

  /**
   * With {@code sumsContent}, an id that is {@link #restore}d several times has the sum of those
   * contents, as an order has of its items.
   */
  public IdSet(boolean sumsContent) {
    this.sumsContent = sumsContent;
  }

  /** The id's content, unsigned, or {@link #ABSENT}. */
  public long get(long high, int low) {
    long found = shardOf(high).get(high, low);
    return found != ABSENT ? found : inRuns(high, low);
  }

  /** Stores the id if it is new, and returns what {@link #get} would have before. */
  public long putIfAbsent(long high, int low, int content) {
    long found = inRuns(high, low);
    return found != ABSENT ? found : shardOf(high).putIfAbsent(high, low, content);
  }

  /** Takes back a {@link #putIfAbsent} that stored the id since the last commit. */
  public void remove(long high, int low) {
    shardOf(high).remove(high, low);
  }

  /** Makes an id that is there one of the recent ones, so that a window keeps it longer. */
  public void renew(long high, int low, int content) {
    shardOf(high).putIfAbsent(high, low, content);
  }

  /**
   * Starts the memory reads of a lookup, so that those of many can overlap. The result means
   * nothing.
   */
  public long touch(long high) {
    long read = shardOf(high).touch(high);
    for (SortedRun run : newestFirst) {
      read ^= run.touch(high);
    }
    return read;
  }

  /** An id that is in several runs counts once for each. */
  public long size() {
    return recent() + Stream.of(newestFirst).mapToLong(run -> run.info().entries()).sum();
  }

  boolean sumsContent() {
    return sumsContent;
  }

  void restore(long high, int low, int content) {
    if (shardOf(high).putIfAbsent(high, low, content) != ABSENT && sumsContent) {
      shardOf(high).addContent(high, low, content);
    }
  }

  long recent() {
    return Stream.of(shards).mapToLong(IdShard::size).sum();
  }

  void reserve(long ids) {
    Stream.of(shards).forEach(shard -> shard.reserve((int) (ids / SHARDS)));
  }

  void drainTo(RunWriter run) throws IOException {
    for (int shard = 0; shard < SHARDS; shard++) {
      shards[shard].drainTo(run, shard);
    }
  }

  /** Oldest first. */
  void use(List<SortedRun> runs) {
    newestFirst = Lists.reverse(runs).toArray(SortedRun[]::new);
  }

  private long inRuns(long high, int low) {
    for (int i = 0; i < newestFirst.length; i++) {
      long found = newestFirst[i].get(high, low);
      if (found != ABSENT) {
        return sumsContent ? withOlderParts(high, low, i, (int) found) : found;
      }
    }
    return ABSENT;
  }

  /** The items of one commit's order may have been restored into several runs. */
  private long withOlderParts(long high, int low, int foundIn, int content) {
    int sum = content;
    for (int i = foundIn + 1;
        i < newestFirst.length && newestFirst[i].info().overlaps(newestFirst[foundIn].info());
        i++) {
      long part = newestFirst[i].get(high, low);
      sum += part == ABSENT ? 0 : (int) part;
    }
    return Integer.toUnsignedLong(sum);
  }

  private IdShard shardOf(long high) {
    return shards[(int) (high >>> (Long.SIZE - Byte.SIZE))];
  }
}
