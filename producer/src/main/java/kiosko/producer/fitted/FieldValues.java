package kiosko.producer.fitted;

import com.google.common.math.LongMath;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.UUID;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Makes up the values of one field of a user's pipeline. */
final class FieldValues {
  private static final Instant START = Instant.parse("2026-03-02T00:00:00Z");
  private static final int MINUTES_PER_WEEK = 7 * 24 * 60;
  private static final double NULLS = 0.05;

  private final Field field;
  private final ZoneId zone;
  private final List<ConditionHints.Hint> hints;
  private final List<String> symbols;
  private final boolean isUuid;

  FieldValues(Pipeline pipeline, Field field) {
    Optional<Schema> schema = avroSchemaOf(pipeline, field);
    this.field = field;
    this.zone = field.zoneOr(pipeline.timezone());
    this.hints = ConditionHints.of(pipeline, field);
    this.symbols =
        schema
            .filter(type -> type.getType() == Schema.Type.ENUM)
            .map(Schema::getEnumSymbols)
            .orElse(List.of());
    this.isUuid =
        schema.filter(type -> type.getLogicalType() instanceof LogicalTypes.Uuid).isPresent();
  }

  /** Small, as quantities and prices are, so that arithmetic on them does not overflow. */
  @Nullable Object any(SplittableRandom random) {
    for (ConditionHints.Hint hint : hints) {
      if (random.nextDouble() < hint.share()) {
        return hint.values().get(random.nextInt(hint.values().size()));
      }
    }
    if (field.nullable() && random.nextDouble() < NULLS) {
      return null;
    }
    ValueType type = field.type();
    return switch (type.kind()) {
      case STRING ->
          symbols.isEmpty()
              ? text(random.nextInt(1000))
              : symbols.get(random.nextInt(symbols.size()));
      case INT -> (Object) random.nextInt(1, 10);
      case LONG -> (Object) random.nextLong(1, 10);
      case DOUBLE -> (Object) (random.nextInt(1, 400) / 4.0);
      case DECIMAL -> {
        int places = Math.min(2, type.scale());
        int digits = places + Math.min(2, type.precision() - type.scale());
        yield BigDecimal.valueOf(random.nextLong(1, LongMath.pow(10, digits)), places);
      }
      case BOOLEAN -> hints.isEmpty() && random.nextBoolean();
      case DATE, TIMESTAMP ->
          time(START.plus(Duration.ofMinutes(random.nextInt(MINUTES_PER_WEEK))));
    };
  }

  /** A different value for each number. Except for text, a greater number gives a greater value. */
  Object nth(long number) {
    return switch (field.type().kind()) {
      case STRING -> text(number);
      case INT -> (Object) (int) (number % Integer.MAX_VALUE);
      case LONG -> (Object) number;
      case DOUBLE -> (Object) (double) number;
      case DECIMAL -> BigDecimal.valueOf(number);
      case BOOLEAN -> number > 1;
      case DATE -> LocalDate.ofInstant(START, zone).plusDays(number);
      case TIMESTAMP -> START.plus(Duration.ofMinutes(MINUTES_PER_WEEK + number));
    };
  }

  private Object time(Instant instant) {
    return field.type().kind() == ValueType.Kind.DATE
        ? LocalDate.ofInstant(instant, zone)
        : instant;
  }

  private String text(long number) {
    return isUuid ? new UUID(0, number).toString() : field.name() + "-" + number;
  }

  private static Optional<Schema> avroSchemaOf(Pipeline pipeline, Field field) {
    Optional<Schema> order =
        Optional.ofNullable(pipeline.avroSchema())
            .filter(unused -> pipeline.declaresSchema() && field.origin() != Field.Origin.NONE);
    Optional<Schema> owner =
        field.origin() == Field.Origin.ITEM
            ? order.flatMap(
                schema -> AvroSchemas.elementsIn(schema, pipeline.items().orElseThrow()))
            : order;
    return owner.map(schema -> AvroSchemas.schemaAt(schema, field));
  }
}
