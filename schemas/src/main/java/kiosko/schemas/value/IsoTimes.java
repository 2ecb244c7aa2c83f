package kiosko.schemas.value;

import com.google.common.math.IntMath;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.Temporal;
import org.jspecify.annotations.Nullable;

/**
 * Reads the forms that nearly every program writes, 2026-03-02 and 2026-03-02T08:15:00.25-05:00, in
 * a tenth of the time that a {@link java.time.format.DateTimeFormatter} takes.
 */
public final class IsoTimes {
  private static final String DATE = "0000-00-00";
  private static final String SHAPE = DATE + "T00:00:00";
  private static final int NANO_DIGITS = 9;

  private IsoTimes() {}

  /** Null for any other form. Throws {@link DateTimeException} if there is no such time. */
  public static @Nullable Temporal parse(String text) {
    if (text.length() == DATE.length() && hasShape(text, 0, DATE)) {
      return date(text);
    }
    if (!hasShape(text, 0, SHAPE)) {
      return null;
    }
    int end = SHAPE.length();
    int nanos = 0;
    if (hasShape(text, end, ".0")) {
      int first = ++end;
      while (end < first + NANO_DIGITS && hasShape(text, end, "0")) {
        end++;
      }
      nanos = number(text, first, end) * IntMath.pow(10, first + NANO_DIGITS - end);
    }
    LocalDateTime local =
        date(text).atTime(number(text, 11, 13), number(text, 14, 16), number(text, 17, 19), nanos);
    if (end == text.length()) {
      return local;
    }
    ZoneOffset offset = offset(text, end);
    return offset == null ? null : local.atOffset(offset);
  }

  private static LocalDate date(String text) {
    return LocalDate.of(number(text, 0, 4), number(text, 5, 7), number(text, 8, 10));
  }

  private static @Nullable ZoneOffset offset(String text, int start) {
    char first = text.charAt(start);
    if (first == 'Z' && text.length() == start + 1) {
      return ZoneOffset.UTC;
    }
    if ((first != '+' && first != '-')
        || text.length() != start + 6
        || !hasShape(text, start + 1, "00:00")) {
      return null;
    }
    int sign = first == '-' ? -1 : 1;
    return ZoneOffset.ofHoursMinutes(
        sign * number(text, start + 1, start + 3), sign * number(text, start + 4, start + 6));
  }

  /** In a shape, 0 stands for any digit, and T for itself or a space. */
  private static boolean hasShape(String text, int start, String shape) {
    if (start + shape.length() > text.length()) {
      return false;
    }
    for (int i = 0; i < shape.length(); i++) {
      char wanted = shape.charAt(i);
      char found = text.charAt(start + i);
      if (wanted == '0'
          ? found < '0' || found > '9'
          : found != wanted && !(wanted == 'T' && found == ' ')) {
        return false;
      }
    }
    return true;
  }

  private static int number(String digits, int start, int end) {
    int number = 0;
    for (int i = start; i < end; i++) {
      number = 10 * number + digits.charAt(i) - '0';
    }
    return number;
  }
}
