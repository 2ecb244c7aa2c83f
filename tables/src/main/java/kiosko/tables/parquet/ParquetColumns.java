package kiosko.tables.parquet;

import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** How each Spark type is stored in Parquet. */
final class ParquetColumns {
  private static final int WIDE_DECIMAL_BYTES = 16;

  private ParquetColumns() {}

  static MessageType schema(StructType columns) {
    return new MessageType(
        "row", Stream.of(columns.fields()).<Type>map(ParquetColumns::column).toList());
  }

  private static PrimitiveType column(StructField field) {
    Type.Repetition repetition =
        field.nullable() ? Type.Repetition.OPTIONAL : Type.Repetition.REQUIRED;
    Function<PrimitiveTypeName, Types.PrimitiveBuilder<PrimitiveType>> stored =
        physical -> Types.primitive(physical, repetition);
    if (field.dataType() instanceof BinaryType) {
      return stored.apply(PrimitiveTypeName.BINARY).named(field.name());
    }
    ValueType type = SparkTypes.valueType(field.dataType()).orElseThrow();
    Types.PrimitiveBuilder<PrimitiveType> builder =
        switch (type.kind()) {
          case STRING ->
              stored.apply(PrimitiveTypeName.BINARY).as(LogicalTypeAnnotation.stringType());
          case INT -> stored.apply(PrimitiveTypeName.INT32);
          case LONG -> stored.apply(PrimitiveTypeName.INT64);
          case DOUBLE -> stored.apply(PrimitiveTypeName.DOUBLE);
          case BOOLEAN -> stored.apply(PrimitiveTypeName.BOOLEAN);
          case DATE -> stored.apply(PrimitiveTypeName.INT32).as(LogicalTypeAnnotation.dateType());
          case TIMESTAMP ->
              stored
                  .apply(PrimitiveTypeName.INT64)
                  .as(
                      LogicalTypeAnnotation.timestampType(
                          true, LogicalTypeAnnotation.TimeUnit.MICROS));
          case DECIMAL ->
              (type.precision() <= Decimal.MAX_LONG_DIGITS()
                      ? stored.apply(PrimitiveTypeName.INT64)
                      : stored
                          .apply(PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY)
                          .length(WIDE_DECIMAL_BYTES))
                  .as(LogicalTypeAnnotation.decimalType(type.scale(), type.precision()));
        };
    return builder.named(field.name());
  }
}
