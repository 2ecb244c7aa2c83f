package kiosko.schemas.value;

import com.google.common.math.IntMath;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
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
  private static final int NO_OFFSET = Integer.MIN_VALUE;

  private final char[] text;
  private final int start;
  private final int length;

  private IsoTimes(char[] text, int start, int length) {
    this.text = text;
    this.start = start;
    this.length = length;
  }

  /** Null for any other form. Throws {@link DateTimeException} if there is no such time. */
  public static @Nullable Temporal parse(String text) {
    return new IsoTimes(text.toCharArray(), 0, text.length()).temporal();
  }

  /**
   * Microseconds since 1970, or {@link Conversion#NOT_PLAIN} unless the text has an offset and no
   * digits below a microsecond.
   */
  static long micros(char[] text, int start, int length) {
    try {
      return new IsoTimes(text, start, length).micros();
    } catch (DateTimeException e) {
      return Conversion.NOT_PLAIN;
    }
  }

  private @Nullable Temporal temporal() {
    if (length == DATE.length() && hasShape(0, DATE)) {
      return date();
    }
    if (!hasShape(0, SHAPE)) {
      return null;
    }
    int end = endOfTime();
    LocalDateTime local = date().atTime(LocalTime.ofNanoOfDay(nanoOfDay(end)));
    if (end == length) {
      return local;
    }
    int offset = offsetSeconds(end);
    return offset == NO_OFFSET ? null : local.atOffset(ZoneOffset.ofTotalSeconds(offset));
  }

  private long micros() {
    if (!hasShape(0, SHAPE)) {
      return Conversion.NOT_PLAIN;
    }
    int end = endOfTime();
    int offset = offsetSeconds(end);
    long nanos = nanoOfDay(end);
    return offset == NO_OFFSET || nanos % 1000 != 0
        ? Conversion.NOT_PLAIN
        : (date().toEpochDay() * 86_400 - offset) * 1_000_000 + nanos / 1000;
  }

  private LocalDate date() {
    return LocalDate.of(number(0, 4), number(5, 7), number(8, 10));
  }

  private int endOfTime() {
    int end = SHAPE.length();
    if (hasShape(end, ".0")) {
      int limit = ++end + NANO_DIGITS;
      while (end < limit && hasShape(end, "0")) {
        end++;
      }
    }
    return end;
  }

  private long nanoOfDay(int end) {
    int fraction = SHAPE.length() + 1;
    int nanos =
        end > fraction ? number(fraction, end) * IntMath.pow(10, fraction + NANO_DIGITS - end) : 0;
    return (60L * (60 * twoDigits(11, 23) + twoDigits(14, 59)) + twoDigits(17, 59)) * 1_000_000_000
        + nanos;
  }

  private int offsetSeconds(int at) {
    if (length == at + 1 && hasShape(at, "Z")) {
      return 0;
    }
    boolean isWest = hasShape(at, "-00:00");
    if (length != at + 6 || !(isWest || hasShape(at, "+00:00"))) {
      return NO_OFFSET;
    }
    int seconds = 60 * (60 * twoDigits(at + 1, 18) + twoDigits(at + 4, 59));
    return ChronoField.OFFSET_SECONDS.checkValidIntValue(isWest ? -seconds : seconds);
  }

  /** In a shape, 0 stands for any digit, and T for itself or a space. */
  private boolean hasShape(int at, String shape) {
    if (at + shape.length() > length) {
      return false;
    }
    for (int i = 0; i < shape.length(); i++) {
      char wanted = shape.charAt(i);
      char found = text[start + at + i];
      if (wanted == '0'
          ? found < '0' || found > '9'
          : found != wanted && !(wanted == 'T' && found == ' ')) {
        return false;
      }
    }
    return true;
  }

  /** Throws if the number is above {@code max}. */
  private int twoDigits(int at, int max) {
    int number = number(at, at + 2);
    if (number > max) {
      throw new DateTimeException(number + " is more than " + max);
    }
    return number;
  }

  private int number(int from, int until) {
    int number = 0;
    for (int i = from; i < until; i++) {
      number = 10 * number + text[start + i] - '0';
    }
    return number;
  }
}
