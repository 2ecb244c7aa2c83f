package kiosko.core;

/** The largest inputs that Kiosko takes. docs/pipeline.md states them for users. */
public final class Limits {
  public static final int MAX_RECORD_BYTES = 8 << 20;
  public static final int MAX_NESTING = 64;
  public static final int MAX_ITEMS = 10_000;

  /** Of an order's own text, times its items. */
  public static final long MAX_REPEATED_BYTES = 64L << 20;

  public static final long MAX_SAMPLE_BYTES = 64L << 20;
  public static final int MAX_DIMENSION_ROWS = 2_000_000;
  public static final long MAX_DIMENSION_BYTES = 256L << 20;

  private Limits() {}
}
