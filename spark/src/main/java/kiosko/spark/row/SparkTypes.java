package kiosko.spark.row;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.types.DataTypes.createStructField;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.text.Padding;
import kiosko.core.text.Text;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import kiosko.spark.tree.Expressions;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A pipeline's types and values as Spark has them. */
public final class SparkTypes {
  private SparkTypes() {}

  public static DataType of(ValueType type) {
    return switch (type.kind()) {
      case STRING -> DataTypes.StringType;
      case INT -> DataTypes.IntegerType;
      case LONG -> DataTypes.LongType;
      case DOUBLE -> DataTypes.DoubleType;
      case DECIMAL -> DataTypes.createDecimalType(type.precision(), type.scale());
      case BOOLEAN -> DataTypes.BooleanType;
      case DATE -> DataTypes.DateType;
      case TIMESTAMP -> DataTypes.TimestampType;
    };
  }

  public static StructType struct(List<Field> fields) {
    return DataTypes.createStructType(
        fields.stream()
            .map(field -> createStructField(field.name(), of(field.type()), field.nullable()))
            .toList());
  }

  /** The pipeline type that holds a Spark type's values without loss, if there is one. */
  public static Optional<ValueType> valueType(DataType type) {
    if (type instanceof DecimalType decimal) {
      return Optional.of(ValueType.decimal(decimal.precision(), decimal.scale()));
    }
    if (type instanceof ByteType || type instanceof ShortType || type instanceof FloatType) {
      return Optional.of(ValueType.of(type instanceof FloatType ? Kind.DOUBLE : Kind.INT));
    }
    return Stream.of(Kind.values())
        .map(ValueType::of)
        .filter(candidate -> of(candidate).equals(type))
        .findFirst();
  }

  /** A converted value in the form that Spark's rows hold. */
  public static @Nullable Object internal(ValueType type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.kind()) {
      case STRING -> UTF8String.fromString((String) value);
      case DECIMAL -> decimal((BigDecimal) value, type);
      case DATE -> (Object) Math.toIntExact(((LocalDate) value).toEpochDay());
      case TIMESTAMP -> (Object) micros((Instant) value);
      case INT, LONG, DOUBLE, BOOLEAN -> value;
    };
  }

  private static long micros(Instant instant) {
    return instant.getEpochSecond() * 1_000_000 + instant.getNano() / 1000;
  }

  private static Decimal decimal(BigDecimal value, ValueType type) {
    return type.isShortDecimal()
        ? Decimal.createUnsafe(
            value.scaleByPowerOfTen(type.scale()).longValue(), type.precision(), type.scale())
        : Decimal.apply(value, type.precision(), type.scale());
  }

  /** The inverse of {@link #internal}. */
  public static @Nullable Object external(ValueType type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.kind()) {
      case STRING -> value.toString();
      case DECIMAL -> ((Decimal) value).toJavaBigDecimal();
      case DATE -> LocalDate.ofEpochDay((Integer) value);
      case TIMESTAMP -> Instant.EPOCH.plus((Long) value, ChronoUnit.MICROS);
      case INT, LONG, DOUBLE, BOOLEAN -> value;
    };
  }

  /** In the form of {@link #internal}. Spark's own getter builds a configuration for each text. */
  public static @Nullable Object get(InternalRow row, int ordinal, ValueType type) {
    if (row.isNullAt(ordinal)) {
      return null;
    }
    return switch (type.kind()) {
      case STRING -> row.getUTF8String(ordinal);
      case INT, DATE -> (Object) row.getInt(ordinal);
      case LONG, TIMESTAMP -> (Object) row.getLong(ordinal);
      case DOUBLE -> (Object) row.getDouble(ordinal);
      case BOOLEAN -> (Object) row.getBoolean(ordinal);
      case DECIMAL -> row.getDecimal(ordinal, type.precision(), type.scale());
    };
  }

  /** A value of a row as people read it. */
  public static String text(InternalRow row, int ordinal, ValueType type) {
    return text(get(row, ordinal, type), type);
  }

  /** The same for a value in the form of {@link #internal}. */
  public static String text(@Nullable Object value, ValueType type) {
    Object external = external(type, value);
    return external instanceof BigDecimal number ? Text.plain(number) : Objects.toString(external);
  }

  /** A join key without its {@link Padding}. Spark's generated code calls this. */
  public static UTF8String trimmed(UTF8String key) {
    int length = key.numBytes();
    return length > 0 && isVisibleAscii(key.getByte(0)) && isVisibleAscii(key.getByte(length - 1))
        ? key
        : UTF8String.fromString(Padding.trimKey(key.toString()));
  }

  public static Column trimmed(Column key) {
    return Expressions.call(SparkTypes.class, "trimmed", DataTypes.StringType, key);
  }

  /** The digits of a decimal of up to 18, as a long. */
  public static Column unscaled(Column decimal) {
    return ExpressionUtils.column(new UnscaledValue(ExpressionUtils.expression(decimal)));
  }

  private static boolean isVisibleAscii(byte unit) {
    return unit > ' ' && unit < 0x7F;
  }

  /** A column by its exact name, whatever characters that holds. */
  public static Column column(String name) {
    return col("`" + name + "`");
  }

  public static Column[] columns(List<String> names) {
    return names.stream().map(SparkTypes::column).toArray(Column[]::new);
  }
}
