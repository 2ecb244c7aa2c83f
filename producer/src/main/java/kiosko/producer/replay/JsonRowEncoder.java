package kiosko.producer.replay;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.wire.JsonTree;
import org.jspecify.annotations.Nullable;

/** Writes each field where the pipeline reads it from. Decimals keep their exact digits. */
final class JsonRowEncoder implements RowEncoder {
  private static final ObjectWriter WRITER =
      JsonTree.MAPPER.writer().with(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);

  private final List<Field> fields;
  private final List<Function<Object, Object>> writers;

  JsonRowEncoder(Pipeline pipeline) {
    this.fields = pipeline.fields();
    this.writers = fields.stream().map(field -> writer(field, pipeline.timezone())).toList();
  }

  private static Function<Object, Object> writer(Field field, ZoneId zone) {
    return RowEncoder.writer(field, zone)
        .andThen(
            value -> value instanceof BigDecimal decimal ? decimal.stripTrailingZeros() : value);
  }

  @Override
  public byte[] encode(@Nullable Object[] values) {
    try {
      return WRITER.writeValueAsBytes(object(values, Field::isInValue));
    } catch (JsonProcessingException e) {
      throw new BadValueException(e.getOriginalMessage());
    }
  }

  private ObjectNode object(@Nullable Object[] values, Predicate<Field> belongs) {
    ObjectNode root = JsonTree.MAPPER.createObjectNode();
    for (int i = 0; i < values.length; i++) {
      if (!belongs.test(fields.get(i))) {
        continue;
      }
      List<String> path = fields.get(i).from();
      ObjectNode owner = root;
      for (String step : path.subList(0, path.size() - 1)) {
        if (owner.has(step) && !owner.path(step).isObject()) {
          throw readTwice(step);
        }
        owner = owner.withObjectProperty(step);
      }
      Object value = values[i];
      String name = path.get(path.size() - 1);
      if (owner.path(name).isObject()) {
        throw readTwice(name);
      }
      if (fields.get(i).origin() == Field.Origin.ITEMS) {
        ArrayNode items = owner.putArray(name);
        Items.rowsIn(value)
            .forEach(item -> items.add(object(item, field -> field.origin() == Field.Origin.ITEM)));
      } else if (!owner.has(name) || !(value instanceof LocalDate)) {
        // If a date and a timestamp share a path, the timestamp is written.
        owner.putPOJO(name, value == null ? null : writers.get(i).apply(value));
      }
    }
    return root;
  }

  private static BadValueException readTwice(String member) {
    return new BadValueException(
        "%s is read both as a single value and as an object, and cannot be written as both",
        member);
  }
}
