package kiosko.schemas.wire;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import kiosko.core.Limits;
import kiosko.core.text.Names;
import kiosko.core.text.Utf8Text;
import kiosko.schemas.avro.AvroTime;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.value.PathStep;
import org.jspecify.annotations.Nullable;

/**
 * Reads Kafka Connect's JSON, with or without its wrapper of {@code schema} and {@code payload},
 * and applies that schema's logical types. Not thread-safe.
 */
final class ConnectJson implements PayloadReader {
  private static final String SCHEMA = "schema";
  private static final String PAYLOAD = "payload";
  private static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";

  // The wrapper does not count toward the limit on nesting, since it is mostly skipped unparsed.
  private static final JsonMapper WRAPPERS = JsonTree.mapper(Limits.MAX_NESTING + 1);

  private final List<Field> fields;
  private final PayloadReader payload;

  // The last record's bytes up to its payload: mostly its schema, which the next record repeats.
  private byte @Nullable [] lastPrefix;
  private Map<Integer, UnaryOperator<Object>> meanings = Map.of();

  ConnectJson(List<Field> fields, PayloadReader payload) {
    this.fields = fields;
    this.payload = payload;
  }

  static boolean isWrapper(JsonNode root) {
    return root.size() == 2 && root.has(SCHEMA) && root.has(PAYLOAD);
  }

  /** The part of a Connect schema that describes one member of a struct. */
  static JsonNode memberOf(JsonNode struct, PathStep step) {
    List<String> names =
        struct.path("fields").valueStream().map(member -> member.path("field").asText()).toList();
    return step.pick(names, Names::normalize)
        .map(name -> struct.path("fields").path(names.indexOf(name)))
        .orElse(JsonTree.MAPPER.missingNode());
  }

  /** Empty where the value is meant as it is written. */
  static Optional<UnaryOperator<Object>> meaningOf(JsonNode schema, Field field) {
    String name = schema.path("name").asText();
    if (name.equals(DECIMAL)) {
      int scale = schema.at("/parameters/scale").asInt();
      return Optional.of(
          value ->
              value instanceof String text ? DecimalEncoding.ofBase64(text, scale, field) : value);
    }
    return AvroTime.ofConnect(name)
        .filter(time -> !field.type().isNumber())
        .map(
            time ->
                value -> {
                  Long count =
                      value instanceof BigDecimal ? Longs.tryParse(value.toString()) : null;
                  return count == null ? value : time.read(count);
                });
  }

  @Override
  public void read(byte[] bytes, int start, int end, @Nullable Object[] row) {
    if (readAfterLastPrefix(bytes, start, end, row)) {
      return;
    }
    try {
      JsonNode root =
          startsAsWrapper(bytes, start, end) ? WRAPPERS.readTree(bytes, start, end - start) : null;
      if (root == null || !isWrapper(root)) {
        payload.read(bytes, start, end, row);
        return;
      }
      // Whatever fails from here on, the prefix must not outlive its meanings.
      lastPrefix = null;
      meanings = meaningsIn(root.path(SCHEMA));
      lastPrefix = prefixOf(bytes, start, end);
      byte[] inner = JsonTree.MAPPER.writeValueAsBytes(root.path(PAYLOAD));
      readPayload(inner, 0, inner.length, row);
    } catch (IOException | NumberFormatException e) {
      throw JsonTree.notJson(e);
    }
  }

  private boolean readAfterLastPrefix(byte[] bytes, int start, int end, @Nullable Object[] row) {
    byte[] prefix = lastPrefix;
    if (prefix == null
        || end - start <= prefix.length + 1
        // On its own, a payload could also start with a byte-order mark, or be UTF-16.
        || bytes[start + prefix.length] != '{'
        || bytes[start + prefix.length + 1] == 0
        || bytes[end - 1] != '}'
        || !Arrays.equals(prefix, 0, prefix.length, bytes, start, start + prefix.length)) {
      return false;
    }
    try {
      readPayload(bytes, start + prefix.length, end - 1, row);
      return true;
    } catch (BadValueException e) {
      Arrays.fill(row, null);
      return false;
    }
  }

  private void readPayload(byte[] bytes, int start, int end, @Nullable Object[] row) {
    payload.read(bytes, start, end, row);
    applyMeanings(row);
    for (int i = 0; i < fields.size(); i++) {
      if (fields.get(i).origin() == Field.Origin.ITEMS) {
        Items.rowsIn(row[i]).forEach(this::applyMeanings);
      }
    }
  }

  private void applyMeanings(@Nullable Object[] row) {
    meanings.forEach((i, meaning) -> row[i] = row[i] == null ? null : meaning.apply(row[i]));
  }

  private Map<Integer, UnaryOperator<Object>> meaningsIn(JsonNode schema) {
    Map<Integer, UnaryOperator<Object>> found = new HashMap<>();
    List<List<PathStep>> paths = PathStep.pathsOf(fields);
    JsonNode element = JsonTree.MAPPER.missingNode();
    for (int i : Field.ordinals(fields, field -> field.isInValue() || field.isOfItem())) {
      JsonNode node = fields.get(i).isInValue() ? schema : element;
      for (PathStep step : paths.get(i)) {
        node = memberOf(node, step);
      }
      if (fields.get(i).origin() == Field.Origin.ITEMS) {
        element = node.path("items");
      }
      meaningOf(node, fields.get(i)).ifPresent(meaning -> found.put(i, meaning));
    }
    return found;
  }

  private static boolean startsAsWrapper(byte[] bytes, int start, int end) throws IOException {
    if (!Utf8Text.isWellFormed(bytes, start, end)) {
      return false;
    }
    try (JsonParser parser = JsonTree.MAPPER.createParser(bytes, start, end - start)) {
      String first = parser.nextToken() == JsonToken.START_OBJECT ? parser.nextFieldName() : null;
      return SCHEMA.equals(first) || PAYLOAD.equals(first);
    }
  }

  /** Null unless the schema comes first, and an object follows it. */
  private static byte @Nullable [] prefixOf(byte[] bytes, int start, int end) throws IOException {
    byte[] json = Arrays.copyOfRange(bytes, start, end);
    try (JsonParser parser = WRAPPERS.createParser(json)) {
      parser.nextToken();
      if (!SCHEMA.equals(parser.nextFieldName())) {
        return null;
      }
      parser.nextToken();
      parser.skipChildren().nextFieldName();
      long offset =
          parser.nextToken() == JsonToken.START_OBJECT
              ? parser.currentTokenLocation().getByteOffset()
              : -1;
      return offset > 0 && json[(int) offset] == '{' ? Arrays.copyOf(json, (int) offset) : null;
    }
  }
}
