package kiosko.tables.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.column.ColumnSlice;
import org.apache.parquet.bytes.BytesInput;
import org.jspecify.annotations.Nullable;

/** The distinct values of one column of a row group, numbered in the order in which they came. */
final class ValueDictionary {
  private static final int MAX_ENTRIES = 1 << 16;
  private static final int MAX_BYTES = 1 << 20;
  private static final long GOLDEN = 0x9E3779B97F4A7C15L;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final PlainValues values = new PlainValues();
  private long[] keys = new long[32];
  private int[] positions = new int[32];
  // Open addressing; a slot holds an entry's number plus one.
  private int[] slots = new int[64];
  private int size;

  // A dimension's column always comes in the same buffer, so its entries' numbers (plus one) are
  // cached by position.
  private @Nullable ColumnBuffer remembered;
  private int[] rememberedIds = {};

  /** Puts the number of the slice's value at each of these positions into {@code ids}. */
  void encode(ColumnSlice slice, int[] at, int count, int[] ids, int firstId) {
    ColumnBuffer buffer = slice.values();
    if (!slice.isDictionary() || buffer.capacity() > MAX_ENTRIES) {
      boolean isBytes = buffer.layout().isBytes();
      for (int i = 0; i < count; i++) {
        // An order's items share the bytes of its fields.
        boolean repeats = isBytes && i > 0 && buffer.number(at[i]) == buffer.number(at[i - 1]);
        ids[firstId + i] = repeats ? ids[firstId + i - 1] : idOf(buffer, at[i]);
      }
      return;
    }
    if (buffer != remembered) {
      remembered = buffer;
      rememberedIds = new int[buffer.capacity()];
    }
    for (int i = 0; i < count; i++) {
      if (rememberedIds[at[i]] == 0) {
        rememberedIds[at[i]] = idOf(buffer, at[i]) + 1;
      }
      ids[firstId + i] = rememberedIds[at[i]] - 1;
    }
  }

  private int idOf(ColumnBuffer buffer, int row) {
    boolean isBytes = buffer.layout().isBytes();
    long key =
        isBytes ? keyOf(buffer.bytes(), buffer.start(row), buffer.length(row)) : buffer.number(row);
    boolean isExact = !isBytes || buffer.length(row) < Long.BYTES;
    int slot = firstSlot(key);
    for (; slots[slot] != 0; slot = next(slot)) {
      int id = slots[slot] - 1;
      if (keys[id] == key
          && (isExact
              || values.holdsBinary(
                  positions[id], buffer.bytes(), buffer.start(row), buffer.length(row)))) {
        return id;
      }
    }
    int id = insert(slot, key);
    values.add(buffer, row);
    return id;
  }

  /** Up to seven bytes are their own key, with their length on top. More get a negative hash. */
  private static long keyOf(byte[] source, int start, int length) {
    int rest = length % Long.BYTES;
    long tail = (long) LONGS.get(source, start + length - rest);
    long key = (tail & ((1L << (Byte.SIZE * rest)) - 1)) | (long) rest << (Long.SIZE - Byte.SIZE);
    for (int i = 0; i < length - rest; i += Long.BYTES) {
      key =
          (Long.rotateLeft(key * GOLDEN, 29) + (long) LONGS.get(source, start + i) * GOLDEN)
              | Long.MIN_VALUE;
    }
    return key;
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
