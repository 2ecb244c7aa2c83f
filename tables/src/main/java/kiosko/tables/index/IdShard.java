package kiosko.tables.index;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.util.Arrays;

/**
 * An open-addressed table of fingerprints, two longs each. The top byte of an id picks its shard
 * and need not be stored, which leaves room for a bit that marks a slot as taken.
 */
final class IdShard {
  private static final double FULL = 0.8;
  private static final double AFTER_GROWING = 0.55;
  private static final int MIN_SLOTS = 16;

  private long[] slots = new long[2 * MIN_SLOTS];
  private int size;
  private int limit = (int) (MIN_SLOTS * FULL);

  long get(long high, int low) {
    int slot = find(high, low);
    return slots[slot] == 0 ? IdSet.ABSENT : Entries.content(slots[slot + 1]);
  }

  /** Stores the id if it is new; otherwise returns its content. */
  @CanIgnoreReturnValue
  long putIfAbsent(long high, int low, int content) {
    if (size >= limit) {
      rebuild((int) (size / AFTER_GROWING));
    }
    int slot = find(high, low);
    if (slots[slot] != 0) {
      return Entries.content(slots[slot + 1]);
    }
    slots[slot] = keyOf(high);
    slots[slot + 1] = Entries.rest(low, content);
    size++;
    return IdSet.ABSENT;
  }

  /** The id must be there. */
  void addContent(long high, int low, int content) {
    int slot = find(high, low);
    slots[slot + 1] = Entries.rest(low, (int) slots[slot + 1] + content);
  }

  /** The id must be there. */
  void remove(long high, int low) {
    int free = find(high, low);
    slots[free] = 0;
    size--;
    // The ids after it may have been pushed past this slot, and would no longer be found.
    for (int slot = next(free, slots.length); slots[slot] != 0; slot = next(slot, slots.length)) {
      long key = slots[slot];
      slots[slot] = 0;
      place(slots, key, slots[slot + 1]);
    }
  }

  /** Reads where the id would be, and so brings that part of the table into the cache. */
  long touch(long high) {
    return slots[home(keyOf(high), slots.length)];
  }

  /** Makes room for this many ids at once, which is cheaper than growing to it. */
  void reserve(int ids) {
    if (ids > limit) {
      rebuild((int) (ids / ((FULL + AFTER_GROWING) / 2)));
    }
  }

  int size() {
    return size;
  }

  /** Moves every id to the writer, in order. {@code number} is the top byte that they share. */
  void drainTo(RunWriter run, int number) throws IOException {
    // An insertion sort, since each id is near its home already.
    int end = 0;
    for (int slot = 0; slot < slots.length; slot += 2) {
      if (slots[slot] != 0) {
        long high = (long) number << (Long.SIZE - Byte.SIZE) | slots[slot] >>> Byte.SIZE;
        long rest = slots[slot + 1];
        int at = end;
        for (; at > 0 && Entries.compare(slots[at - 2], slots[at - 1], high, rest) > 0; at -= 2) {
          slots[at] = slots[at - 2];
          slots[at + 1] = slots[at - 1];
        }
        slots[at] = high;
        slots[at + 1] = rest;
        end += 2;
      }
    }
    for (int at = 0; at < end; at += 2) {
      run.add(slots[at], slots[at + 1]);
    }
    Arrays.fill(slots, 0);
    size = 0;
  }

  /** The id's slot, or else the free one where it belongs. */
  private int find(long high, int low) {
    long key = keyOf(high);
    int slot = home(key, slots.length);
    while (slots[slot] != 0 && (slots[slot] != key || Entries.low(slots[slot + 1]) != low)) {
      slot = next(slot, slots.length);
    }
    return slot;
  }

  private void rebuild(int capacity) {
    long[] rebuilt = new long[2 * capacity];
    for (int old = 0; old < slots.length; old += 2) {
      if (slots[old] != 0) {
        place(rebuilt, slots[old], slots[old + 1]);
      }
    }
    slots = rebuilt;
    limit = (int) (capacity * FULL);
  }

  private static void place(long[] slots, long key, long rest) {
    int slot = home(key, slots.length);
    while (slots[slot] != 0) {
      slot = next(slot, slots.length);
    }
    slots[slot] = key;
    slots[slot + 1] = rest;
  }

  private static long keyOf(long high) {
    return high << Byte.SIZE | 1;
  }

  /** Rises with the key, so that the table is nearly sorted. */
  private static int home(long key, int length) {
    return 2 * (int) (((key >>> Integer.SIZE) * (length / 2)) >>> Integer.SIZE);
  }

  private static int next(int slot, int length) {
    return slot + 2 == length ? 0 : slot + 2;
  }
}
