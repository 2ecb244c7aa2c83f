package kiosko.tables.index;

/**
 * The file of a {@link SortedRun}: its buckets, and then its entries, in little-endian longs.
 *
 * <p>The buckets divide the range of ids evenly. Each is one cache line, which a lookup of a new id
 * mostly ends with:
 *
 * <pre>
 * 0 to 5  a Bloom filter of the bucket's ids, which set one bit in each long
 * 6       the number of its first entry (40 bits), and how many it has (24)
 * 7       a checksum of those entries (32 bits), and one of the longs 0 to 6 (32)
 * </pre>
 *
 * <p>Every read is checked, so a start need not read the file, and damage cannot cause a wrong
 * answer. The checksums start from the run's id and the bucket's number, so that they also show
 * misplaced data.
 */
final class RunFormat {
  static final int FILTER_WORDS = 6;
  static final int PLACE = 6;
  static final int CHECKSUMS = 7;
  static final int BUCKET_WORDS = 8;
  static final int BUCKET_BYTES = BUCKET_WORDS * Long.BYTES;

  /** That is 16 bits of filter for an id, and about one false match in 600. */
  private static final int ENTRIES_PER_BUCKET = 24;

  private static final int COUNT_BITS = 24;
  private static final long ODD = 0x9E3779B97F4A7C15L;

  private RunFormat() {}

  static int bucketsFor(long entries) {
    return Math.toIntExact(entries / ENTRIES_PER_BUCKET + 1);
  }

  static int bucketOf(long high, int buckets) {
    return (int) (((high >>> Integer.SIZE) * buckets) >>> Integer.SIZE);
  }

  /** The id's bit in that word of the filter. */
  static long filterBit(long high, int low, int word) {
    long unusedByBucket = high << Integer.SIZE | Integer.toUnsignedLong(low);
    return 1L << (unusedByBucket >>> (6 * word));
  }

  static long place(long firstEntry, int count) {
    return firstEntry << COUNT_BITS | count;
  }

  static long firstEntry(long place) {
    return place >>> COUNT_BITS;
  }

  static int count(long place) {
    return (int) place & ((1 << COUNT_BITS) - 1);
  }

  static long startChecksum(long runId, int bucket) {
    return addToChecksum(runId, bucket);
  }

  static long addToChecksum(long sum, long word) {
    return Long.rotateLeft((sum ^ word) * ODD, 29);
  }

  static int endChecksum(long sum) {
    return (int) ((sum * ODD) >>> Integer.SIZE);
  }
}
