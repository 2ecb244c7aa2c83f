package kiosko.audit.check;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import kiosko.core.kafka.OffsetRange;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** What one side, the topic or the tables, holds in 65,536 consecutive offsets of a partition. */
final class Block implements Serializable {
  static final int BITS = 16;

  /** Stands for the snapshot version of a row that is in {@code rejected}. */
  static final int REJECTED = -1;

  /** The same for one that an earlier release stored without its timestamp and headers. */
  static final int REJECTED_BARE = -2;

  /** The same for an offset that has no row. */
  static final int ABSENT = -3;

  record Key(int partition, long index) implements Serializable {
    static Key of(int partition, long offset) {
      return new Key(partition, offset >> BITS);
    }

    OffsetRange range() {
      return new OffsetRange(partition, index << BITS, (index + 1) << BITS);
    }
  }

  /**
   * One record or row, kept only on the second pass, over the blocks that differ.
   *
   * @param item zero for the only row of a record
   * @param legacy null unless an earlier release enriched it
   */
  record Entry(long offset, int item, long hash, @Nullable Legacy legacy) implements Serializable {}

  /**
   * What tells a row of an earlier release from a wrong one.
   *
   * @param uncorrectedHash of the fields that no corrected rule touches
   * @param refusal why the record is malformed today, if a corrected rule can be the reason
   */
  record Legacy(long uncorrectedHash, @Nullable String refusal) implements Serializable {}

  final Tally tally = new Tally();
  final List<Entry> entries = new ArrayList<>();
  private long count;
  private long hashSum;
  private final Map<Integer, RoaringBitmap> offsetsByVersion = new HashMap<>();
  private transient @Nullable RoaringBitmap lastOffsets;
  private transient int lastVersion;

  void add(long hash) {
    count++;
    hashSum += hash;
  }

  /** Records the snapshot version of the offset's row. False if that was recorded already. */
  boolean place(long offset, int version) {
    if (lastOffsets == null || version != lastVersion) {
      lastOffsets = offsetsByVersion.computeIfAbsent(version, unused -> new RoaringBitmap());
      lastVersion = version;
    }
    return lastOffsets.checkedAdd(within(offset));
  }

  boolean hasRow(long offset) {
    for (RoaringBitmap offsets : offsetsByVersion.values()) {
      if (offsets.contains(within(offset))) {
        return true;
      }
    }
    return false;
  }

  /** The snapshot version of each offset's row, by {@link #within}. */
  int[] versions() {
    int[] versions = new int[1 << BITS];
    Arrays.fill(versions, ABSENT);
    offsetsByVersion.forEach(
        (version, offsets) -> offsets.forEach((int place) -> versions[place] = version));
    return versions;
  }

  /** Adds another task's part of this block, and reports each offset that both have a row for. */
  void merge(Block other, Key key, LongConsumer placedTwice) {
    count += other.count;
    tally.add(other.tally.stored());
    hashSum += other.hashSum;
    entries.addAll(other.entries);
    other.offsetsByVersion.forEach(
        (version, offsets) -> {
          for (RoaringBitmap mine : offsetsByVersion.values()) {
            for (int twice : RoaringBitmap.and(mine, offsets)) {
              placedTwice.accept(key.range().from() + twice);
            }
          }
          offsetsByVersion.computeIfAbsent(version, unused -> new RoaringBitmap()).or(offsets);
        });
  }

  void compress() {
    offsetsByVersion.values().forEach(RoaringBitmap::runOptimize);
  }

  boolean agreesWith(Block other) {
    return count == other.count && hashSum == other.hashSum;
  }

  /** An offset's place in its block. */
  static int within(long offset) {
    return (int) (offset & ((1 << BITS) - 1));
  }
}
