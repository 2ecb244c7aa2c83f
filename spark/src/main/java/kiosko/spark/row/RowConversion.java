package kiosko.spark.row;

import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Turns the values that a record holds into its fields' types, in the form of Spark's rows. */
public final class RowConversion {
  private final Conversion[] conversions;
  private final ValueType[] types;
  private final int[] ordinals;

  /** It converts only the fields at {@code ordinals}. */
  public RowConversion(Pipeline pipeline, int[] ordinals) {
    this.conversions = pipeline.conversions().toArray(Conversion[]::new);
    this.types = pipeline.fields().stream().map(Field::type).toArray(ValueType[]::new);
    this.ordinals = ordinals;
  }

  /** Converts in place. Throws {@code BadValueException} if a value does not fit. */
  public void applyTo(@Nullable Object[] row) {
    for (int i : ordinals) {
      Object value = row[i];
      if (value instanceof UTF8String text) {
        // Text that has been read as valid UTF-8 needs no copy.
        if (types[i].kind() == ValueType.Kind.STRING && text.numBytes() > 0) {
          continue;
        }
        value = text.toString();
      }
      if (value instanceof Double real && types[i].isShortDecimal()) {
        long unscaled = conversions[i].unscaled(real);
        if (unscaled != Conversion.NOT_PLAIN) {
          row[i] = Decimal.createUnsafe(unscaled, types[i].precision(), types[i].scale());
          continue;
        }
      }
      row[i] = SparkTypes.internal(types[i], conversions[i].applyNullable(value));
    }
  }
}
