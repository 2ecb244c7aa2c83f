package kiosko.inputs.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import kiosko.schemas.avro.AvroTime;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.value.ValueType.Kind;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Turns the values of a Parquet column into the Java values that its logical type means.
 *
 * @param type the type that holds them all; null if the file does not say what they are
 * @param read takes the reader's current value, which is not null
 */
record ValueDecoder(@Nullable ValueType type, Function<ColumnReader, @Nullable Object> read) {

  /** The time to print a number grows faster than its length. */
  private static final int MAX_DECIMAL_BYTES = 1000;

  /** Null for a column that no field can hold. */
  static @Nullable ValueDecoder of(PrimitiveType column, Map<String, String> footer) {
    StoredTimes times = StoredTimes.of(footer, column);
    LogicalTypeAnnotation logical = column.getLogicalTypeAnnotation();
    PrimitiveTypeName physical = column.getPrimitiveTypeName();
    return logical == null ? plain(physical, times) : annotated(logical, physical, times);
  }

  private static ValueDecoder of(Kind kind, Function<ColumnReader, @Nullable Object> read) {
    return new ValueDecoder(ValueType.of(kind), read);
  }

  private static @Nullable ValueDecoder plain(PrimitiveTypeName physical, StoredTimes times) {
    return switch (physical) {
      case BOOLEAN -> of(Kind.BOOLEAN, ColumnReader::getBoolean);
      case INT32 -> of(Kind.INT, ColumnReader::getInteger);
      case INT64 -> of(Kind.LONG, ColumnReader::getLong);
      case FLOAT -> of(Kind.DOUBLE, ColumnReader::getFloat);
      case DOUBLE -> of(Kind.DOUBLE, ColumnReader::getDouble);
      case INT96 -> of(Kind.TIMESTAMP, reader -> times.int96(littleEndian(reader)));
      // Impala and early Hive do not mark their text.
      case BINARY -> new ValueDecoder(null, ValueDecoder::text);
      case FIXED_LEN_BYTE_ARRAY -> null;
    };
  }

  private static @Nullable ValueDecoder annotated(
      LogicalTypeAnnotation logical, PrimitiveTypeName physical, StoredTimes times) {
    if (logical instanceof IntLogicalTypeAnnotation whole) {
      return whole.isSigned() || whole.getBitWidth() < Integer.SIZE
          ? plain(physical, times)
          : unsigned(physical);
    }
    if (logical instanceof DecimalLogicalTypeAnnotation decimal) {
      return new ValueDecoder(
          decimal(decimal.getPrecision(), decimal.getScale()),
          reader -> new BigDecimal(unscaled(reader, physical), decimal.getScale()));
    }
    if (logical instanceof TimestampLogicalTypeAnnotation timestamp) {
      String kind = timestamp.isAdjustedToUTC() ? "TIMESTAMP_" : "LOCAL_TIMESTAMP_";
      AvroTime unit = AvroTime.valueOf(kind + timestamp.getUnit());
      return of(Kind.TIMESTAMP, reader -> times.timestamp(reader.getLong(), unit));
    }
    if (logical instanceof TimeLogicalTypeAnnotation time) {
      return of(Kind.STRING, reader -> timeOfDay(reader, time));
    }
    return switch (logical.toString()) {
      case "STRING", "ENUM", "JSON" -> of(Kind.STRING, ValueDecoder::text);
      case "DATE" -> of(Kind.DATE, reader -> times.date(reader.getInteger()));
      case "UUID" ->
          of(Kind.STRING, reader -> uuid(ByteBuffer.wrap(reader.getBinary().getBytes())));
      case "FLOAT16" -> of(Kind.DOUBLE, reader -> halfFloat(littleEndian(reader).getShort()));
      case "UNKNOWN" -> of(Kind.STRING, reader -> null);
      default -> null;
    };
  }

  /** Text for a decimal that is wider than any of Kiosko's. */
  static ValueType decimal(int precision, int scale) {
    return precision > ValueType.MAX_PRECISION
        ? ValueType.STRING
        : ValueType.decimal(precision, scale);
  }

  private static ValueDecoder unsigned(PrimitiveTypeName physical) {
    return physical == PrimitiveTypeName.INT32
        ? of(Kind.LONG, reader -> Integer.toUnsignedLong(reader.getInteger()))
        : new ValueDecoder(
            ValueType.decimal(20, 0),
            reader -> new BigDecimal(Long.toUnsignedString(reader.getLong())));
  }

  private static BigInteger unscaled(ColumnReader reader, PrimitiveTypeName physical) {
    return switch (physical) {
      case INT32 -> BigInteger.valueOf(reader.getInteger());
      case INT64 -> BigInteger.valueOf(reader.getLong());
      default -> {
        byte[] bytes = reader.getBinary().getBytes();
        if (bytes.length == 0 || bytes.length > MAX_DECIMAL_BYTES) {
          throw new BadValueException("it is a decimal of %,d bytes", bytes.length);
        }
        yield new BigInteger(bytes);
      }
    };
  }

  private static String timeOfDay(ColumnReader reader, TimeLogicalTypeAnnotation time) {
    long nanos =
        switch (time.getUnit()) {
          case MILLIS -> TimeUnit.MILLISECONDS.toNanos(reader.getInteger());
          case MICROS -> TimeUnit.MICROSECONDS.toNanos(reader.getLong());
          case NANOS -> reader.getLong();
        };
    // SQL allows the time 24:00:00, and LocalTime does not.
    String text =
        nanos == TimeUnit.DAYS.toNanos(1)
            ? "24:00:00"
            : DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(nanos));
    return time.isAdjustedToUTC() ? text + "Z" : text;
  }

  private static String text(ColumnReader reader) {
    byte[] bytes = reader.getBinary().getBytes();
    if (!Utf8.isWellFormed(bytes)) {
      throw new BadValueException("it holds bytes that are not UTF-8 text");
    }
    return new String(bytes, UTF_8);
  }

  private static String uuid(ByteBuffer bytes) {
    return new UUID(bytes.getLong(), bytes.getLong()).toString();
  }

  /** IEEE 754's binary16: a sign, five bits of exponent and ten of fraction. */
  private static double halfFloat(short bits) {
    int exponent = (bits >> 10) & 0x1F;
    int fraction = bits & 0x3FF;
    double size =
        switch (exponent) {
          case 0 -> Math.scalb((double) fraction, -24);
          case 0x1F -> fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
          default -> Math.scalb((double) (0x400 + fraction), exponent - 25);
        };
    return bits < 0 ? -size : size;
  }

  private static ByteBuffer littleEndian(ColumnReader reader) {
    return ByteBuffer.wrap(reader.getBinary().getBytes()).order(ByteOrder.LITTLE_ENDIAN);
  }
}
