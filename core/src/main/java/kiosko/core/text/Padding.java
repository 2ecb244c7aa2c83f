package kiosko.core.text;

import com.google.common.base.CharMatcher;

/** The invisible characters that surround a cell or a join key without being part of it. */
public final class Padding {
  // Also the byte-order mark, the zero-width space and DOS's end-of-file character.
  private static final CharMatcher CELL_PADDING =
      CharMatcher.whitespace().or(CharMatcher.anyOf("\uFEFF\u200B\u001A"));
  // Scanners and fixed-width fields add control characters.
  private static final CharMatcher KEY_PADDING = CELL_PADDING.or(CharMatcher.javaIsoControl());

  private Padding() {}

  public static String trim(String cell) {
    return CELL_PADDING.trimFrom(cell);
  }

  /** For both sides of a join. */
  public static String trimKey(String key) {
    return KEY_PADDING.trimFrom(key);
  }
}
