package kiosko.tables.index;

/** An entry of the index is two longs: an id's first 64 bits, and the {@link #rest}. */
final class Entries {
  static final int BYTES = 2 * Long.BYTES;

  private Entries() {}

  /** The id's other 32 bits, and a hash of the order's content. */
  static long rest(int low, int content) {
    return (long) low << Integer.SIZE | Integer.toUnsignedLong(content);
  }

  static int low(long rest) {
    return (int) (rest >>> Integer.SIZE);
  }

  /** Unsigned, so never {@link IdSet#ABSENT}. */
  static long content(long rest) {
    return Integer.toUnsignedLong((int) rest);
  }

  /** By id alone. */
  static int compare(long high, long rest, long otherHigh, long otherRest) {
    return high != otherHigh
        ? Long.compareUnsigned(high, otherHigh)
        : Integer.compare(low(rest), low(otherRest));
  }
}
