package kiosko.tables.current;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.spark.column.ColumnBuffer;

/**
 * The highest version seen of each order that has changed, in columns under an open-addressed
 * table. Each method is about the row that its {@link OrderKey} is set to.
 */
final class Winners {
  static final int UNCHANGED = -1;

  private final OrderKey key;
  private final ColumnBuffer[] columns;
  private final int deleted;
  private final BitSet found = new BitSet();
  private final BitSet restated = new BitSet();
  private long[] hashes = {};
  // A slot holds an order's number plus one.
  private int[] slots = new int[2];
  private int size;

  Winners(OrderKey key) {
    this.key = key;
    this.columns =
        Stream.of(key.values)
            .map(column -> new ColumnBuffer(column.type()))
            .toArray(ColumnBuffer[]::new);
    this.deleted = columns.length - 1;
  }

  int size() {
    return size;
  }

  /** Takes a change. Orders are numbered as they first come. */
  void add() {
    if (size == hashes.length) {
      grow();
    }
    long hash = key.idHash();
    int slot = slotOf(hash);
    if (slots[slot] == 0) {
      hashes[size] = hash;
      take(size, 0);
      slots[slot] = ++size;
    } else if (rankAgainst(slots[slot] - 1) > 0) {
      take(slots[slot] - 1, key.idColumns);
    }
  }

  /**
   * Compares a stored version with its order's change, and keeps the higher. Returns whether the
   * stored one is outdated: the change is higher, or restates it.
   */
  @CanIgnoreReturnValue
  boolean challenge() {
    int order = order();
    if (order == UNCHANGED) {
      return false;
    }
    found.set(order);
    int rank = rankAgainst(order);
    if (rank > 0) {
      take(order, key.idColumns);
    }
    if (rank == 0) {
      restated.set(order);
    }
    return rank <= 0;
  }

  /** The order's number, or {@link #UNCHANGED}. */
  int order() {
    return slots[slotOf(key.idHash())] - 1;
  }

  /** Whether the row, which is of that order, belongs in {@code current}. */
  boolean keeps(int order, boolean isStored) {
    return order == UNCHANGED
        || (!isDeleted(order) && rankAgainst(order) == 0 && !(isStored && restated.get(order)));
  }

  boolean areAllFound() {
    return found.cardinality() == size;
  }

  long[] sortedHashes() {
    return sortedHashes(order -> true);
  }

  /** Of the orders that would be new to {@code current}. */
  long[] sortedHashesOfNew() {
    return sortedHashes(order -> !found.get(order) && !isDeleted(order));
  }

  private long[] sortedHashes(IntPredicate wanted) {
    return IntStream.range(0, size)
        .filter(wanted)
        .mapToLong(order -> hashes[order])
        .sorted()
        .toArray();
  }

  private boolean isDeleted(int order) {
    return columns[deleted].number(order) != 0;
  }

  private int rankAgainst(int order) {
    return compare(order, key.idColumns, deleted);
  }

  private int compare(int order, int fromColumn, int untilColumn) {
    int sign = 0;
    for (int i = fromColumn; i < untilColumn && sign == 0; i++) {
      sign = key.values[i].compare(0, columns[i], order);
    }
    return sign;
  }

  private void take(int order, int fromColumn) {
    for (int i = fromColumn; i < columns.length; i++) {
      columns[i].copy(order, key.values[i], 0);
    }
  }

  /** The order's slot, or else the free one where it belongs. */
  private int slotOf(long hash) {
    int slot = (int) hash & (slots.length - 1);
    while (slots[slot] != 0
        && (hashes[slots[slot] - 1] != hash || compare(slots[slot] - 1, 0, key.idColumns) != 0)) {
      slot = (slot + 1) & (slots.length - 1);
    }
    return slot;
  }

  private void grow() {
    int capacity = Math.max(1024, 2 * size);
    hashes = Arrays.copyOf(hashes, capacity);
    Stream.of(columns).forEach(column -> column.reserve(capacity));
    slots = new int[2 * capacity];
    for (int order = 0; order < size; order++) {
      int slot = (int) hashes[order] & (slots.length - 1);
      while (slots[slot] != 0) {
        slot = (slot + 1) & (slots.length - 1);
      }
      slots[slot] = order + 1;
    }
  }
}
