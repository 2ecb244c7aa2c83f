package kiosko.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.function.UnaryOperator;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.avro.AvroTime;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Epoch;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** What a stored number, symbol or run of bytes means, by the logical types of both schemas. */
final class AvroLogicalTypes {

  private AvroLogicalTypes() {}

  /**
   * Null where the value is meant as it is stored. The writer's logical type decides, and the
   * reader's stands in where the writer has none.
   *
   * @param declared whether the user wrote the reader's schema
   */
  static @Nullable UnaryOperator<Object> of(
      Schema writer, @Nullable Schema reader, boolean declared, Field field) {
    Schema typed = reader == null || hasLogicalType(writer) ? writer : branchFor(writer, reader);
    return switch (writer.getType()) {
      case INT, LONG -> field.type().isNumber() ? null : time(writer, typed, declared, field);
      case BYTES, FIXED -> bytes(declared ? typed : writer, field);
      case ENUM -> symbol(typed);
      default -> null;
    };
  }

  private static boolean hasLogicalType(Schema schema) {
    return schema.getProp(LogicalType.LOGICAL_TYPE_PROP) != null;
  }

  private static Schema branchFor(Schema writer, Schema reader) {
    return reader.isUnion()
        ? reader.getTypes().stream()
            .filter(branch -> branch.getType() == writer.getType())
            .findFirst()
            .orElse(writer)
        : reader;
  }

  private static @Nullable UnaryOperator<Object> time(
      Schema writer, Schema typed, boolean declared, Field field) {
    AvroTime time = AvroTime.of(typed).orElse(null);
    if (time == null) {
      return null;
    }
    if (hasLogicalType(writer)) {
      return time;
    }
    if (field.format() != null) {
      return null;
    }
    // The writer gave no unit. A count of an unlikely size stays a number, so that its rejection
    // can suggest the right format.
    return stored -> {
      long count = ((Number) stored).longValue();
      Epoch likely = Epoch.likelyFor(BigDecimal.valueOf(count)).orElse(null);
      boolean unclear = likely == null || likely == Epoch.EXCEL_SERIAL;
      boolean fits = unclear ? declared : likely == time.epoch();
      return fits ? time.read(count) : stored;
    };
  }

  private static UnaryOperator<Object> bytes(Schema schema, Field field) {
    if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      return stored -> DecimalEncoding.ofBytes((byte[]) stored, decimal.getScale(), field);
    }
    if (AvroSchemas.isFixedUuid(schema)) {
      return stored -> {
        ByteBuffer bytes = ByteBuffer.wrap((byte[]) stored);
        if (bytes.remaining() != schema.getFixedSize()) {
          throw rawBytes(field);
        }
        return new UUID(bytes.getLong(), bytes.getLong()).toString();
      };
    }
    boolean isText =
        schema.getType() == Schema.Type.STRING
            || (!hasLogicalType(schema) && field.type().equals(ValueType.STRING));
    return stored -> {
      if (!isText || !Utf8.isWellFormed((byte[]) stored)) {
        throw rawBytes(field);
      }
      return new String((byte[]) stored, UTF_8);
    };
  }

  private static BadValueException rawBytes(Field field) {
    return new BadValueException(field.name() + " holds raw bytes where a value should be");
  }

  /** With no default to stand in for a new symbol, the symbol itself is kept. */
  private static @Nullable UnaryOperator<Object> symbol(Schema reader) {
    if (reader.getType() != Schema.Type.ENUM || reader.getEnumDefault() == null) {
      return null;
    }
    return symbol -> reader.hasEnumSymbol(symbol.toString()) ? symbol : reader.getEnumDefault();
  }
}
