package kiosko.producer.replay;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.function.Function;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Pipeline.WireFormat;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Epoch;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.TimeText;
import org.jspecify.annotations.Nullable;

/**
 * Writes a row, whose values are in the order of a pipeline's fields, as a record's value. Its
 * items, if it has any, are a list of such rows in the place of their index.
 */
public interface RowEncoder {
  /** Throws {@link BadValueException} if the format cannot hold a value exactly. */
  byte[] encode(@Nullable Object[] values);

  static RowEncoder of(Pipeline pipeline) {
    return switch (pipeline.wireFormat()) {
      case JSON -> new JsonRowEncoder(pipeline);
      case AVRO, CONFLUENT -> new AvroRowEncoder(pipeline);
    };
  }

  /** Refuses a pipeline whose records are more than a value. {@code sender} is for the message. */
  static void requireWritable(Pipeline pipeline, String sender) {
    String name = pipeline.source().fileName();
    if (pipeline.shape().envelope()
        || pipeline.fields().stream().anyMatch(field -> field.isOfOrder() && !field.isInValue())) {
      throw new RefusedException(
          "%s makes only a record's value, and %s reads an envelope, a key, a header or a timestamp. Send the records with a tool such as kcat.",
          sender, name);
    }
    if (pipeline.wireFormat() != WireFormat.JSON && pipeline.avroSchema() == null) {
      throw new RefusedException(
          "The fields of %s make no Avro schema. Give one under schema, or use format: json.",
          name);
    }
  }

  static ZonedDateTime zoned(Object time, ZoneId zone) {
    return time instanceof LocalDate date ? date.atStartOfDay(zone) : ((Instant) time).atZone(zone);
  }

  /**
   * A value as its field's format has it: a date or a timestamp as text or a number, and a decimal
   * perhaps without its point.
   */
  static Function<Object, Object> writer(Field field, ZoneId pipelineZone) {
    if (!field.type().isTime()) {
      Optional<DecimalEncoding> encoding = DecimalEncoding.named(field.format());
      return value -> encoding.isEmpty() ? value : encoding.get().write((BigDecimal) value);
    }
    ZoneId zone = field.zoneOr(pipelineZone);
    if (field.format() == null) {
      return Object::toString;
    }
    Optional<Epoch> epoch = Epoch.named(field.format());
    if (epoch.isPresent()) {
      return time -> epoch.get().write(zoned(time, zone)).stripTrailingZeros();
    }
    TimeText text = new TimeText(field.format(), zone);
    return time -> text.print(zoned(time, zone));
  }
}
