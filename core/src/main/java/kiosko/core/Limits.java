package kiosko.core;

/** The largest inputs that Kiosko takes. docs/pipeline.md states them for users. */
public final class Limits {
  public static final int MAX_RECORD_BYTES = 8 << 20;
  public static final int MAX_NESTING = 64;
  public static final int MAX_DIMENSION_ROWS = 2_000_000;
  public static final long MAX_DIMENSION_BYTES = 256L << 20;

  /** {@code max_rejected} applies only once there are this many records. */
  public static final int MIN_RECORDS_FOR_A_SHARE = 1000;

  /** From this many records on, it is a failure if every one of them is rejected. */
  public static final int MIN_RECORDS_FOR_ALL = 20;

  private Limits() {}
}
