package kiosko.core.text;

import com.google.common.base.CharMatcher;
import com.google.errorprone.annotations.FormatMethod;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Pattern;

/** Wording that is the same in every locale. */
public final class Text {
  private static final Pattern UNPRINTABLE =
      Pattern.compile("[\\p{Cc}\\p{Cs}\\u2028\\u2029\\u202A-\\u202E\\u2066-\\u2069]");
  // All printable, and much quicker to test for than the pattern.
  private static final CharMatcher COMMON =
      CharMatcher.inRange(' ', '~').or(CharMatcher.inRange('¡', '‧'));
  private static final int MAX_QUOTE = 60;

  private Text() {}

  @FormatMethod
  public static String format(String template, Object... values) {
    return String.format(Locale.ROOT, template, values);
  }

  public static String grouped(long number) {
    return format("%,d", number);
  }

  /** Without trailing zeros, except in the first two decimal places. */
  public static String plain(BigDecimal number) {
    int scale = Math.max(Math.min(2, number.scale()), number.stripTrailingZeros().scale());
    return number.setScale(scale, RoundingMode.UNNECESSARY).toPlainString();
  }

  /** "1 order", "2,000 orders". */
  public static String counted(long number, String noun) {
    return grouped(number) + " " + noun + (number == 1 ? "" : "s");
  }

  /** Spells out control characters, so that users' text cannot steer a terminal. */
  public static String oneLine(String text) {
    return COMMON.matchesAllOf(text)
        ? text
        : UNPRINTABLE
            .matcher(text)
            .replaceAll(match -> format("\\\\u%04x", (int) match.group().charAt(0)));
  }

  /** A value as a message shows it: in quotes, and cut short if it is long. */
  public static String quoted(Object value) {
    String text = value.toString();
    String shown = text.length() > MAX_QUOTE ? text.substring(0, MAX_QUOTE) + "..." : text;
    return '"' + oneLine(shown) + '"';
  }
}
