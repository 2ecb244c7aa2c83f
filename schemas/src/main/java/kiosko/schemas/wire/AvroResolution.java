package kiosko.schemas.wire;

import static java.util.stream.Collectors.toSet;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.schemas.text.Names;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** How a record of some writer's schema gives a pipeline's fields, by Avro's rules for names. */
public final class AvroResolution {
  private AvroResolution() {}

  /**
   * For each step of the field's path, the names that a writer may use: its own, and its aliases.
   */
  public static List<Set<String>> namesAlong(Schema reader, Field field) {
    return membersAlong(reader, field).stream()
        .map(
            member ->
                Stream.concat(Stream.of(member.name()), member.aliases().stream())
                    .map(Names::normalize)
                    .collect(toSet()))
        .toList();
  }

  /**
   * The value for a field that the writer's schema lacks: the reader's default, not yet converted.
   */
  public static @Nullable Object defaultIfAbsent(Schema writer, Schema reader, Field field) {
    Schema schema = writer;
    for (Set<String> names : namesAlong(reader, field)) {
      if (schema.getType() != Schema.Type.RECORD) {
        return null;
      }
      Optional<Schema.Field> member =
          schema.getFields().stream()
              .filter(candidate -> names.contains(Names.normalize(candidate.name())))
              .findFirst();
      if (member.isEmpty()) {
        return defaultOf(membersAlong(reader, field).get(field.path().size() - 1));
      }
      schema = AvroSchemas.withoutNull(member.get().schema());
    }
    return null;
  }

  /** A whole number, or bytes, as its logical type means it. */
  public static Object logical(Schema schema, Object stored) {
    if (stored instanceof byte[] bytes) {
      if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal
          && bytes.length > 0
          && bytes.length <= 64) {
        return new BigDecimal(new BigInteger(bytes), decimal.getScale());
      }
      throw new BadValueException("it holds raw bytes where a value should be");
    }
    return AvroTime.of(schema)
        .<Object>map(time -> time.read(((Number) stored).longValue()))
        .orElse(stored);
  }

  private static @Nullable Object defaultOf(Schema.Field member) {
    Object value = member.hasDefaultValue() ? member.defaultVal() : JsonProperties.NULL_VALUE;
    if (value == null || value.equals(JsonProperties.NULL_VALUE)) {
      return null;
    }
    return value instanceof Number || value instanceof byte[]
        ? logical(AvroSchemas.withoutNull(member.schema()), value)
        : value;
  }

  private static List<Schema.Field> membersAlong(Schema reader, Field field) {
    List<Schema.Field> members = new ArrayList<>();
    Schema schema = reader;
    for (String step : field.path()) {
      Schema.Field member =
          schema.getFields().stream()
              .filter(candidate -> Names.normalize(candidate.name()).equals(step))
              .findFirst()
              .orElseThrow();
      members.add(member);
      schema = AvroSchemas.withoutNull(member.schema());
    }
    return members;
  }
}
