package kiosko.tables.parquet;

import java.util.Arrays;
import org.apache.parquet.bytes.BytesInput;
import org.apache.spark.unsafe.Platform;

/** The distinct values of one column of a row group, numbered in the order in which they came. */
final class ValueDictionary {
  private static final int MAX_ENTRIES = 1 << 16;
  private static final int MAX_BYTES = 1 << 20;
  private static final long GOLDEN = 0x9E3779B97F4A7C15L;

  private final PlainValues values = new PlainValues();
  private long[] keys = new long[32];
  private int[] positions = new int[32];
  // Open addressing; a slot holds an entry's number plus one.
  private int[] slots = new int[64];
  private int size;

  int idOfNumber(long number, boolean wide) {
    int slot = firstSlot(number);
    for (; slots[slot] != 0; slot = next(slot)) {
      if (keys[slots[slot] - 1] == number) {
        return slots[slot] - 1;
      }
    }
    int id = insert(slot, number);
    if (wide) {
      values.addLong(number);
    } else {
      values.addInt((int) number);
    }
    return id;
  }

  /** The bytes must be padded with zeros to a multiple of eight, as they are in Spark's rows. */
  int idOfBinary(byte[] source, int start, int length) {
    long hash = length;
    for (int i = 0; i < length; i += Long.BYTES) {
      hash =
          Long.rotateLeft(hash * GOLDEN, 29)
              ^ Platform.getLong(source, (long) Platform.BYTE_ARRAY_OFFSET + start + i);
    }
    int slot = firstSlot(hash);
    for (; slots[slot] != 0; slot = next(slot)) {
      int id = slots[slot] - 1;
      if (keys[id] == hash && values.holdsBinary(positions[id], source, start, length)) {
        return id;
      }
    }
    int id = insert(slot, hash);
    values.addBinary(source, start, length);
    return id;
  }

  /** Past this, a dictionary costs more than it saves. */
  boolean isFull() {
    return size >= MAX_ENTRIES || values.size() >= MAX_BYTES;
  }

  int size() {
    return size;
  }

  BytesInput bytes() {
    return values.bytes();
  }

  private int insert(int slot, long key) {
    keys[size] = key;
    positions[size] = values.size();
    slots[slot] = ++size;
    if (size == keys.length) {
      grow();
    }
    return size - 1;
  }

  private void grow() {
    keys = Arrays.copyOf(keys, 2 * size);
    positions = Arrays.copyOf(positions, 2 * size);
    slots = new int[4 * size];
    for (int id = 0; id < size; id++) {
      int slot = firstSlot(keys[id]);
      while (slots[slot] != 0) {
        slot = next(slot);
      }
      slots[slot] = id + 1;
    }
  }

  private int firstSlot(long key) {
    return (int) ((key * GOLDEN) >>> Long.numberOfLeadingZeros(slots.length - 1L));
  }

  private int next(int slot) {
    return (slot + 1) & (slots.length - 1);
  }
}
