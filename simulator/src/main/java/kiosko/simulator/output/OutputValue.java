package kiosko.simulator.output;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import kiosko.core.text.Text;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Epoch;
import kiosko.schemas.value.Field;
import kiosko.simulator.reference.ValueForm;
import org.jspecify.annotations.Nullable;

/**
 * Reads one column's values from a job's output, where they may have another type than the pipeline
 * gives them.
 */
final class OutputValue {
  /** Engines differ in a double's last digits, and in more of them after a subtraction. */
  private static final double RELATIVE_TOLERANCE = 1e-12;

  private static final double ABSOLUTE_TOLERANCE = 1e-9;
  private static final int DIGITS_OF_A_DOUBLE = 17;
  private static final int NOISE_ULPS = 4;
  private static final int PLACES_OF_MONEY = 2;
  private static final int MAX_PLACES_SHOWN = 100;

  private final Field column;

  /** The likeliest first. */
  private final List<Function<Object, @Nullable Object>> readings = new ArrayList<>();

  OutputValue(Field column, ZoneId zone) {
    Field plain = Field.optional(column.name(), column.type());
    Conversion inZone = new Conversion(plain, zone);
    this.column = column;
    readings.add(value -> inZone.applyNullable(withLikelyUnit(value)));
    // As the input has it, for a job that passes it through.
    readings.add(new Conversion(column, zone)::applyNullable);
    readings.add(new Conversion(plain, ZoneOffset.UTC)::applyNullable);
    if (column.type().isTime()) {
      // The size of a count does not show its unit if the time is far from today.
      for (Epoch unit : Epoch.values()) {
        Field counted = new Field(plain.name(), plain.type(), true, plain.from(), unit.toString());
        Conversion inUnit = new Conversion(counted, zone);
        readings.add(value -> inUnit.applyNullable(withLikelyUnit(value)));
      }
    }
  }

  /**
   * As the pipeline's own value prints. Throws {@link BadValueException} if it does not fit the
   * column.
   */
  String print(@Nullable Object stored) {
    try {
      return ValueForm.JAVA.print(
          column.type(), stored == null ? null : readings.get(0).apply(stored));
    } catch (BadValueException e) {
      return ValueForm.JAVA.print(column.type(), readings.get(1).apply(requireNonNull(stored)));
    }
  }

  /** Whether any reading of what is stored gives the expected value. */
  boolean matches(@Nullable Object expected, @Nullable Object stored) {
    if (stored == null) {
      return expected == null;
    }
    for (Function<Object, @Nullable Object> reading : readings) {
      try {
        if (isSame(expected, reading.apply(stored))) {
          return true;
        }
      } catch (BadValueException e) {
        // Another reading may fit.
      }
    }
    if (expected instanceof Double number && !Double.isFinite(number)) {
      return number.toString().equals(stored.toString());
    }
    return expected instanceof BigDecimal exact
        && stored instanceof Number found
        && differsByNoise(exact.doubleValue(), found);
  }

  /** A value as an example shows it. */
  static String show(@Nullable Object value) {
    if (value instanceof String text) {
      return Text.quoted(text);
    }
    // 1e999999999 is a few bytes to send and a gigabyte to spell out.
    return value instanceof BigDecimal number && Math.abs((long) number.scale()) <= MAX_PLACES_SHOWN
        ? Text.plain(number)
        : String.valueOf(value);
  }

  private boolean isSame(@Nullable Object expected, @Nullable Object found) {
    return (expected instanceof Double one && found instanceof Double other)
        ? isClose(one, other)
        : (expected == null) == (found == null)
            && ValueForm.JAVA
                .print(column.type(), expected)
                .equals(ValueForm.JAVA.print(column.type(), found));
  }

  private static boolean isClose(double one, double other) {
    return Double.isFinite(one)
        && Math.abs(one - other)
            <= Math.max(ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE * Math.abs(one));
  }

  /** Whether it is what a job gets that computes this decimal column in doubles. */
  private boolean differsByNoise(double expected, Number found) {
    if (!isClose(expected, found.doubleValue())) {
      return false;
    }
    BigDecimal digits = new BigDecimal(found.toString()).stripTrailingZeros();
    int places = column.type().scale();
    // Noise shows as extra places, unless the column has more than a double can fill.
    return digits.scale() > places
        || (places > PLACES_OF_MONEY
            && digits.precision() <= DIGITS_OF_A_DOUBLE
            && Math.abs(expected - found.doubleValue()) <= NOISE_ULPS * Math.ulp(expected));
  }

  /** A count since 1970 as a time, if its size shows its unit; any other value as it is. */
  private Object withLikelyUnit(Object value) {
    if (!column.type().isTime() || !(value instanceof Number number)) {
      return value;
    }
    double size = number.doubleValue();
    if (!(size >= 1 && size < 0x1p63)) {
      return value;
    }
    BigDecimal count = new BigDecimal(number.toString());
    Object time = Epoch.likelyFor(count).<Object>map(unit -> unit.read(count)).orElse(value);
    // A fraction may have a double's noise, so it is rounded to the microsecond and not cut.
    return count.scale() > 0 && time instanceof Instant instant ? instant.plusNanos(500) : time;
  }
}
