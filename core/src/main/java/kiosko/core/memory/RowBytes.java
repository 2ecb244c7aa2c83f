package kiosko.core.memory;

import org.jspecify.annotations.Nullable;

/** About the memory that a row of values takes. */
public final class RowBytes {
  private static final int PER_VALUE = 24;

  private RowBytes() {}

  public static int of(@Nullable Object[] row) {
    int bytes = PER_VALUE * row.length;
    for (Object value : row) {
      bytes += value instanceof String text ? text.length() : 0;
    }
    return bytes;
  }
}
