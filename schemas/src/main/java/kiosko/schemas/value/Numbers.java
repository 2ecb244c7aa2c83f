package kiosko.schemas.value;

import com.google.common.math.LongMath;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.stream.IntStream;

/**
 * Lossless conversions. A value that would lose a digit throws {@link ArithmeticException}, and
 * text that is no number {@link NumberFormatException}.
 */
public final class Numbers {
  private static final int MAX_LENGTH = 400;
  private static final int DIGITS_IN_A_LONG = 18;

  /** The rounding error that a few operations on doubles may leave in a price. */
  private static final int NOISE_ULPS = 4;

  /** A double holds every whole number up to here, and so every decimal of 15 digits. */
  private static final double EXACT_IN_A_DOUBLE = 0x1p53;

  private static final int DIGITS_GAINED_BY_WIDENING = 3;
  private static final double[] POWERS_OF_TEN =
      IntStream.rangeClosed(0, 15).mapToDouble(power -> Math.pow(10, power)).toArray();

  private Numbers() {}

  /** A float or a double counts as the digits that it prints as. */
  public static BigDecimal exact(Object value) {
    BigDecimal number;
    if (value instanceof BigDecimal decimal) {
      number = decimal;
    } else if (value instanceof Integer || value instanceof Long) {
      number = BigDecimal.valueOf(((Number) value).longValue());
    } else if (value.toString().length() <= MAX_LENGTH) {
      number = new BigDecimal(value.toString().strip());
    } else {
      throw new NumberFormatException();
    }
    // 1e999999999 is a few bytes to send and gigabytes to expand.
    if (Math.abs((long) number.scale()) > MAX_LENGTH) {
      throw new ArithmeticException();
    }
    return number;
  }

  static long toLong(Object value) {
    BigDecimal number = exact(value);
    // 1.2345678901234567E18 is an id that a double has already cut short.
    boolean wasBinary = number.scale() < 0 || value instanceof Double || value instanceof Float;
    if (wasBinary && Math.abs(number.doubleValue()) > EXACT_IN_A_DOUBLE) {
      throw new ArithmeticException();
    }
    return withScale(number, 0).longValueExact();
  }

  /** The nearest double, unless that is infinite, or another whole number, or zero. */
  static double toDouble(Object value) {
    if (value instanceof Double number && Double.isFinite(number)) {
      return number;
    }
    BigDecimal number = exact(value);
    double nearest = number.doubleValue();
    if (!Double.isFinite(nearest)
        || (nearest == 0 && number.signum() != 0)
        || (number.scale() == 0
            && Math.abs(nearest) >= EXACT_IN_A_DOUBLE
            && !printsAs(nearest, number.stripTrailingZeros()))) {
      throw new ArithmeticException();
    }
    return nearest;
  }

  static BigDecimal toDecimal(Object value, int precision, int scale) {
    BigDecimal number =
        value instanceof Double real ? fromDouble(real, scale) : withScale(exact(value), scale);
    if (number.precision() > precision) {
      throw new ArithmeticException();
    }
    return number;
  }

  /**
   * A price is nearly always the double nearest to a short decimal, found here without printing.
   */
  static long unscaled(double value, int scale) {
    if (scale < POWERS_OF_TEN.length) {
      double unscaled = Math.rint(value * POWERS_OF_TEN[scale]);
      if (Math.abs(unscaled) < 1e15 && unscaled / POWERS_OF_TEN[scale] == value) {
        return (long) unscaled;
      }
    }
    return Conversion.NOT_PLAIN;
  }

  /** Of digits with at most a sign and a point, which need no rounding and fit a long. */
  static long unscaled(char[] text, int start, int length, int scale) {
    int end = start + length;
    boolean negative = length > 0 && text[start] == '-';
    int point = -1;
    int digits = 0;
    long unscaled = 0;
    for (int at = negative ? start + 1 : start; at < end; at++) {
      if (text[at] >= '0' && text[at] <= '9') {
        unscaled = 10 * unscaled + text[at] - '0';
        digits++;
      } else if (text[at] == '.' && point < 0) {
        point = at;
      } else {
        return Conversion.NOT_PLAIN;
      }
    }
    int padding = scale - (point < 0 ? 0 : end - point - 1);
    if (digits == 0 || padding < 0 || digits + padding > DIGITS_IN_A_LONG) {
      return Conversion.NOT_PLAIN;
    }
    return (negative ? -unscaled : unscaled) * LongMath.pow(10, padding);
  }

  private static BigDecimal fromDouble(double value, int scale) {
    long unscaled = unscaled(value, scale);
    if (unscaled != Conversion.NOT_PLAIN) {
      return BigDecimal.valueOf(unscaled, scale);
    }
    BigDecimal printed = exact(value);
    // 19.989999771118164 is the float 19.99, widened by its writer.
    boolean wasFloat =
        printed.scale() > scale
            && (float) value == value
            && printed.precision() - exact((float) value).precision() >= DIGITS_GAINED_BY_WIDENING;
    return withScale(wasFloat ? exact((float) value) : printed, scale);
  }

  /** Drops further digits only if they are the noise of a double, as in 58.83000000000001. */
  private static BigDecimal withScale(BigDecimal number, int scale) {
    BigDecimal rounded = number.setScale(scale, RoundingMode.HALF_UP);
    if (number.scale() <= scale || rounded.compareTo(number) == 0) {
      return rounded;
    }
    double binary = number.doubleValue();
    double noise = Math.min(NOISE_ULPS * Math.ulp(binary), Math.pow(10, -scale) / 4);
    double off = Math.abs(rounded.doubleValue() - binary);
    if (!Double.isFinite(binary) || off > noise || !printsAs(binary, number)) {
      throw new ArithmeticException();
    }
    return rounded;
  }

  /** Whether the digits are those of this double, and not finer than a double can hold. */
  private static boolean printsAs(double binary, BigDecimal digits) {
    BigDecimal distance = new BigDecimal(binary).subtract(digits).abs();
    return distance.add(distance).compareTo(digits.ulp()) <= 0;
  }
}
