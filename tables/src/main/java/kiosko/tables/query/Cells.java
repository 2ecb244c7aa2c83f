package kiosko.tables.query;

import static org.apache.spark.sql.functions.hex;
import static org.apache.spark.sql.functions.to_json;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Values of any of Spark's types as numbers, booleans and text. */
final class Cells {
  private Cells() {}

  /** In one of a pipeline's types. Bytes become hex, and what is nested JSON. */
  static Column simplified(Column value, DataType type) {
    Optional<ValueType> own = SparkTypes.valueType(type);
    if (own.isPresent()) {
      // Widened directly, 0.1 would gain digits.
      return (type instanceof FloatType ? value.cast(DataTypes.StringType) : value)
          .cast(SparkTypes.of(own.get()));
    }
    if (type instanceof BinaryType) {
      return hex(value);
    }
    return type instanceof ArrayType || type instanceof MapType || type instanceof StructType
        ? to_json(value)
        : value.cast(DataTypes.StringType);
  }

  /** A row's first values. A timestamp is in ISO 8601, with that zone's offset. */
  static List<@Nullable Object> of(IntFunction<@Nullable Object> row, int count, ZoneId zone) {
    @Nullable Object[] cells = new Object[count];
    for (int i = 0; i < count; i++) {
      Object value = row.apply(i);
      cells[i] =
          value instanceof Instant time
              ? DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time.atZone(zone))
              : value;
    }
    return Arrays.asList(cells);
  }
}
