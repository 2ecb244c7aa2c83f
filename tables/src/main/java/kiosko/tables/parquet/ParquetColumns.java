package kiosko.tables.parquet;

import static org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit.MICROS;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT32;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** How each Spark type is stored in Parquet. */
final class ParquetColumns {
  static final int WIDE_DECIMAL_BYTES = 16;

  private ParquetColumns() {}

  static MessageType schema(StructType columns) {
    return new MessageType("row", Stream.of(columns.fields()).map(ParquetColumns::column).toList());
  }

  private static Type column(StructField field) {
    Repetition repetition = field.nullable() ? Repetition.OPTIONAL : Repetition.REQUIRED;
    Function<PrimitiveTypeName, Types.PrimitiveBuilder<PrimitiveType>> stored =
        physical -> Types.primitive(physical, repetition);
    if (field.dataType() instanceof BinaryType) {
      return stored.apply(BINARY).named(field.name());
    }
    ValueType type = SparkTypes.valueType(field.dataType()).orElseThrow();
    Types.PrimitiveBuilder<PrimitiveType> builder =
        switch (type.kind()) {
          case STRING -> stored.apply(BINARY).as(LogicalTypeAnnotation.stringType());
          case INT -> stored.apply(INT32);
          case LONG -> stored.apply(INT64);
          case DOUBLE -> stored.apply(PrimitiveTypeName.DOUBLE);
          case BOOLEAN -> stored.apply(PrimitiveTypeName.BOOLEAN);
          case DATE -> stored.apply(INT32).as(LogicalTypeAnnotation.dateType());
          case TIMESTAMP ->
              stored.apply(INT64).as(LogicalTypeAnnotation.timestampType(true, MICROS));
          case DECIMAL ->
              (type.isShortDecimal()
                      ? stored.apply(INT64)
                      : stored.apply(FIXED_LEN_BYTE_ARRAY).length(WIDE_DECIMAL_BYTES))
                  .as(LogicalTypeAnnotation.decimalType(type.scale(), type.precision()));
        };
    return builder.named(field.name());
  }
}
