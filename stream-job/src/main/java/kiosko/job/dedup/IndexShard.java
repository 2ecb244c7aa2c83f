package kiosko.job.dedup;

/**
 * An open-addressed table of fingerprints, two longs each. The top byte of an id picks its shard
 * and need not be stored, which leaves a byte for its generation's tag. A tag of zero marks a free
 * slot.
 */
final class IndexShard {
  static final long ABSENT = -1;

  private static final int TAG = 0xFF;
  private static final double FULL = 0.8;
  private static final double AFTER_GROWING = 0.55;
  private static final int MIN_SLOTS = 16;

  private long[] slots = new long[2 * MIN_SLOTS];
  private int size;
  private int limit = (int) (MIN_SLOTS * FULL);

  /** Stores the id if it is new; otherwise returns its stored content hash, unsigned. */
  long putIfAbsent(long idHigh, int idLow, int content, int tag) {
    if (size >= limit) {
      rebuild((int) (size / AFTER_GROWING), ABSENT);
    }
    int slot = find(idHigh, idLow);
    if (slots[slot] != 0) {
      return slots[slot + 1] & 0xFFFFFFFFL;
    }
    slots[slot] = idHigh << Byte.SIZE | tag;
    slots[slot + 1] = (long) idLow << Integer.SIZE | Integer.toUnsignedLong(content);
    size++;
    return ABSENT;
  }

  boolean contains(long idHigh, int idLow) {
    return slots[find(idHigh, idLow)] != 0;
  }

  /** Moves an id that is there to another generation. */
  void retag(long idHigh, int idLow, int tag) {
    slots[find(idHigh, idLow)] = idHigh << Byte.SIZE | tag;
  }

  /** Adds to the content of an id that is there, unless it is of another generation. */
  void addContent(long idHigh, int idLow, int content, int tag) {
    int slot = find(idHigh, idLow);
    if ((slots[slot] & TAG) == tag) {
      slots[slot + 1] =
          (long) idLow << Integer.SIZE | Integer.toUnsignedLong((int) slots[slot + 1] + content);
    }
  }

  /** The id must be there. */
  void remove(long idHigh, int idLow) {
    int free = find(idHigh, idLow);
    slots[free] = 0;
    size--;
    // The ids after it may have been pushed past this slot, and would no longer be found.
    for (int slot = next(free, slots.length); slots[slot] != 0; slot = next(slot, slots.length)) {
      long key = slots[slot];
      slots[slot] = 0;
      place(slots, key, slots[slot + 1]);
    }
  }

  /** The id's slot, or else the free one where it belongs. */
  private int find(long idHigh, int idLow) {
    long key = idHigh << Byte.SIZE;
    int slot = home(key, slots.length);
    while (slots[slot] != 0
        && ((slots[slot] & ~TAG) != key || (int) (slots[slot + 1] >>> Integer.SIZE) != idLow)) {
      slot = next(slot, slots.length);
    }
    return slot;
  }

  private static void place(long[] slots, long key, long rest) {
    int slot = home(key, slots.length);
    while (slots[slot] != 0) {
      slot = next(slot, slots.length);
    }
    slots[slot] = key;
    slots[slot + 1] = rest;
  }

  /** Reads where the id would be, and so brings that part of the table into the cache. */
  long touch(long idHigh) {
    return slots[home(idHigh << Byte.SIZE, slots.length)];
  }

  /** Makes room for this many ids at once, which is cheaper than growing to it. */
  void reserve(int ids) {
    if (ids > limit) {
      rebuild((int) (ids / ((FULL + AFTER_GROWING) / 2)), ABSENT);
    }
  }

  void forget(int tag) {
    rebuild(slots.length / 2, tag);
  }

  int size() {
    return size;
  }

  long bytes() {
    return (long) slots.length * Long.BYTES;
  }

  private void rebuild(int capacity, long droppedTag) {
    long[] rebuilt = new long[2 * capacity];
    size = 0;
    for (int old = 0; old < slots.length; old += 2) {
      long tag = slots[old] & TAG;
      if (tag != 0 && tag != droppedTag) {
        place(rebuilt, slots[old], slots[old + 1]);
        size++;
      }
    }
    slots = rebuilt;
    limit = (int) (capacity * FULL);
  }

  /** Rises with the key, so that a rebuild walks both tables in order. */
  private static int home(long key, int length) {
    return 2 * (int) (((key >>> Integer.SIZE) * (length / 2)) >>> Integer.SIZE);
  }

  private static int next(int slot, int length) {
    return slot + 2 == length ? 0 : slot + 2;
  }
}
