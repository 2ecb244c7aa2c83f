package kiosko.job.publish;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.google.common.math.LongMath;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;

/**
 * Spells a decimal or a time into one array, which the next overwrites. Going through BigDecimal,
 * Instant and String took a quarter of the publisher's time.
 */
final class ValueChars {
  private static final long MICROS_PER_SECOND = 1_000_000;
  private static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;

  private final char[] chars = new char[40];
  private int length;

  char[] chars() {
    return chars;
  }

  /** As {@code Text.plain}, for a decimal of up to 18 digits. Returns the length. */
  int decimal(long unscaled, int scale) {
    long digits = Math.abs(unscaled);
    int places = scale;
    for (; places > 2 && digits % 10 == 0; places--) {
      digits /= 10;
    }
    length = 0;
    if (unscaled < 0) {
      chars[length++] = '-';
    }
    long unit = LongMath.pow(10, places);
    length = NumberOutput.outputLong(digits / unit, chars, length);
    if (places > 0) {
      append('.', digits % unit, places);
    }
    return length;
  }

  /** As {@code Instant.toString}. Returns the length. */
  int time(long micros) {
    LocalDate date = LocalDate.ofEpochDay(Math.floorDiv(micros, MICROS_PER_DAY));
    if (date.getYear() < 1000 || date.getYear() > 9999) {
      String rare = Instant.EPOCH.plus(micros, ChronoUnit.MICROS).toString();
      rare.getChars(0, rare.length(), chars, 0);
      return rare.length();
    }
    long second = Math.floorMod(micros, MICROS_PER_DAY) / MICROS_PER_SECOND;
    long fraction = Math.floorMod(micros, MICROS_PER_SECOND);
    length = NumberOutput.outputInt(date.getYear(), chars, 0);
    append('-', date.getMonthValue(), 2);
    append('-', date.getDayOfMonth(), 2);
    append('T', second / 3600, 2);
    append(':', second / 60 % 60, 2);
    append(':', second % 60, 2);
    if (fraction % 1000 != 0) {
      append('.', fraction, 6);
    } else if (fraction != 0) {
      append('.', fraction / 1000, 3);
    }
    chars[length++] = 'Z';
    return length;
  }

  private void append(char separator, long number, int width) {
    chars[length] = separator;
    long rest = number;
    for (int i = width; i > 0; i--, rest /= 10) {
      chars[length + i] = (char) ('0' + rest % 10);
    }
    length += 1 + width;
  }
}
