package kiosko.simulator.output;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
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
  /** Engines differ in a double's last digits. */
  private static final double TOLERANCE = 1e-9;

  private final Field column;

  /** The likeliest first. */
  private final List<Function<Object, @Nullable Object>> readings = new ArrayList<>();

  OutputValue(Field column, ZoneId zone) {
    Field plain = Field.optional(column.name(), column.type());
    Conversion inZone = new Conversion(plain, zone);
    this.column = column;
    readings.add(
        value ->
            inZone.applyNullable(
                column.type().isTime() && value instanceof Number count
                    ? likelyTime(count)
                    : value));
    // As the input has it, for a job that passes it through.
    readings.add(new Conversion(column, zone)::applyNullable);
    readings.add(new Conversion(plain, ZoneOffset.UTC)::applyNullable);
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
    // A job that computes money in doubles has their noise.
    return expected instanceof BigDecimal exact
        && stored instanceof Number found
        && isClose(exact.doubleValue(), found.doubleValue())
        && !isShort(found);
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
    return Math.abs(one - other) <= TOLERANCE * Math.max(1, Math.abs(one));
  }

  /** Whether it has no more places than the column, so that a difference is no noise. */
  private boolean isShort(Number found) {
    return Double.isFinite(found.doubleValue())
        && new BigDecimal(found.toString()).stripTrailingZeros().scale() <= column.type().scale();
  }

  private static Object likelyTime(Number count) {
    BigDecimal exact = BigDecimal.valueOf(count.longValue());
    return Epoch.likelyFor(exact).<Object>map(epoch -> epoch.read(exact)).orElse(count);
  }
}
