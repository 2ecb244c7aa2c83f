package kiosko.job.decode;

import java.time.ZoneId;
import java.util.List;
import java.util.stream.IntStream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.tables.spark.SparkTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** One field's place in a decoded row, and the conversion of what goes there. */
final class Slot {
  private final int ordinal;
  private final Field field;
  private final Conversion conversion;

  private Slot(int ordinal, Field field, ZoneId zone) {
    this.ordinal = ordinal;
    this.field = field;
    this.conversion = new Conversion(field, zone);
  }

  static List<Slot> of(Pipeline pipeline) {
    return IntStream.range(0, pipeline.fields().size())
        .mapToObj(i -> new Slot(i, pipeline.fields().get(i), pipeline.timezone()))
        .toList();
  }

  Field field() {
    return field;
  }

  void set(@Nullable Object[] row, Object value) {
    ValueType type = field.type();
    if (value instanceof UTF8String text) {
      row[ordinal] =
          type.kind() == ValueType.Kind.STRING
              ? text
              : SparkTypes.internal(type, conversion.apply(text.toString()));
    } else {
      row[ordinal] = SparkTypes.internal(type, conversion.apply(value));
    }
  }

  void requireFilled(@Nullable Object[] row) {
    if (row[ordinal] == null && !field.nullable()) {
      throw BadValueException.missing(field);
    }
  }
}
