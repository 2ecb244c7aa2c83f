package kiosko.core.text;

import com.google.common.base.CharMatcher;

/** The invisible characters that surround a cell or a join key without being part of it. */
public final class Padding {
  // With a byte-order mark, a zero-width space and DOS's end of file.
  private static final CharMatcher OF_A_CELL =
      CharMatcher.whitespace().or(CharMatcher.anyOf("\uFEFF\u200B\u001A"));
  // Scanners and fixed-width fields add control characters.
  private static final CharMatcher OF_A_KEY = OF_A_CELL.or(CharMatcher.javaIsoControl());

  private Padding() {}

  public static String trim(String cell) {
    return OF_A_CELL.trimFrom(cell);
  }

  /** For both sides of a join. */
  public static String trimKey(String key) {
    return OF_A_KEY.trimFrom(key);
  }
}
