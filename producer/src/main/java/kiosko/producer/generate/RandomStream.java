package kiosko.producer.generate;

/** Random numbers as pure functions of a seed, an order's number and what they are for. */
enum RandomStream {
  STORE(1),
  PRODUCT(2),
  QUANTITY(3),
  MARKUP(4),
  TIME(5),
  LATE(6),
  DUPLICATE(7),
  MALFORMED(8),
  UNMATCHED(9),
  ABORTED(10),
  VARIETY(11),
  ORIGINAL(12),
  LIFE(13),
  ITEMS(14),
  ARRIVAL(15),
  FILTERED(16);

  // Never change a salt: the audit generates the orders of existing topics again.
  private final long salt;

  RandomStream(int salt) {
    this.salt = mix(salt);
  }

  long below(long bound, long seed, long number) {
    return (bits(seed, number) >>> 1) % bound;
  }

  double fraction(long seed, long number) {
    return (bits(seed, number) >>> 11) * 0x1p-53;
  }

  boolean happens(double share, long seed, long number) {
    return share > 0 && fraction(seed, number) < share;
  }

  private long bits(long seed, long number) {
    return mix(mix(seed ^ salt) + number * 0x9E3779B97F4A7C15L);
  }

  /** SplitMix64's finalizer. */
  private static long mix(long value) {
    long x = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
    x = (x ^ (x >>> 27)) * 0x94D049BB133111EBL;
    return x ^ (x >>> 31);
  }
}
