package kiosko.schemas.wire;

import static java.util.stream.Collectors.toSet;
import static kiosko.core.text.Text.oneLine;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import kiosko.core.Limits;
import kiosko.core.failure.Causes;
import kiosko.core.text.NameCache;
import kiosko.core.text.Utf8Text;
import kiosko.schemas.avro.AvroSchemas;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.PathStep;
import org.jspecify.annotations.Nullable;

/** Reads a pipeline's fields from a JSON object, by parsing it into a tree. */
public final class JsonTree {
  static final StreamReadConstraints CONSTRAINTS =
      StreamReadConstraints.builder().maxNestingDepth(Limits.MAX_NESTING).build();

  /** Refuses duplicate keys and trailing text, and keeps every digit of a number. */
  public static final JsonMapper MAPPER =
      JsonMapper.builder(JsonFactory.builder().streamReadConstraints(CONSTRAINTS).build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private static final ObjectReader VALUES =
      MAPPER.reader().without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final List<Field> fields;
  private final Set<String> firstSteps;
  private final List<List<PathStep>> paths;
  private final NameCache names = new NameCache();

  public JsonTree(List<Field> fields) {
    this.fields = fields;
    this.paths = PathStep.pathsOf(fields);
    this.firstSteps = paths.stream().map(path -> path.get(0).normal()).collect(toSet());
  }

  /** Jackson accepts overlong UTF-8, and so reads different bytes as the same text. */
  private static byte[] requireUnicode(byte[] json) {
    // Jackson also reads UTF-16, which has a zero among its first four bytes.
    if (!Utf8Text.isWellFormed(json, 0, json.length)
        && !Bytes.contains(Arrays.copyOf(json, Math.min(4, json.length)), (byte) 0)) {
      throw new BadValueException("this is not valid JSON: it is not UTF-8 text");
    }
    return json;
  }

  public static BadValueException notJson(Exception failure) {
    String reason =
        failure instanceof JacksonException json
            ? json.getOriginalMessage()
            : Causes.reason(failure);
    return new BadValueException(
        reason.contains("nesting depth")
            ? "the record is nested deeper than the limit of " + Limits.MAX_NESTING
            : "this is not valid JSON: "
                + oneLine(
                    reason.replaceAll(": enable `.*|, from `[^`]*`| \\(start marker.*|\\R.*", "")));
  }

  /** Each field's text, number, boolean or null, not yet converted to its type. */
  public @Nullable Object[] values(byte[] json) {
    JsonNode root;
    try (JsonParser parser = MAPPER.createParser(requireUnicode(json))) {
      root =
          parser.nextToken() == JsonToken.START_OBJECT
              ? wantedMembers(parser)
              : VALUES.readTree(parser);
      if (parser.nextToken() != null) {
        throw new BadValueException("something follows the JSON object");
      }
    } catch (IOException | NumberFormatException e) {
      throw notJson(e);
    }
    if (root == null || !root.isObject()) {
      throw new BadValueException("the record is not a JSON object");
    }
    @Nullable Object[] values = new Object[fields.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = value(root, paths.get(i), fields.get(i));
    }
    return values;
  }

  /** The others are checked, but no tree is built of them. */
  private JsonNode wantedMembers(JsonParser parser) throws IOException {
    ObjectNode root = MAPPER.createObjectNode();
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      JsonToken token = parser.nextToken();
      if (firstSteps.contains(names.normalize(key))) {
        root.set(
            key,
            token == JsonToken.VALUE_STRING
                ? root.textNode(parser.getText())
                : VALUES.readTree(parser));
        continue;
      }
      for (int depth = 0; ; token = parser.nextToken()) {
        if (token == JsonToken.VALUE_NUMBER_FLOAT) {
          BigDecimal unused = parser.getDecimalValue();
        }
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        if (depth == 0) {
          break;
        }
      }
    }
    return root;
  }

  private @Nullable Object value(JsonNode root, List<PathStep> path, Field field) {
    JsonNode node = root;
    for (PathStep step : path) {
      if (node.isNull() || node.isMissingNode()) {
        return null;
      }
      if (!node.isObject()) {
        throw new BadValueException(
            String.join(".", field.from()) + " lies inside a value that is not an object");
      }
      node =
          node.has(step.exact())
              ? node.path(step.exact())
              : step.pick(node::fieldNames, names::normalize)
                  .map(node::path)
                  .orElse(MAPPER.missingNode());
      if (node.isArray()) {
        throw new BadValueException(AvroSchemas.arrayRefusal(step.normal()));
      }
    }
    if (node.isObject()) {
      throw new BadValueException(
          String.join(".", field.from()) + " is an object, not a single value");
    }
    if (node.isNumber()) {
      return node.decimalValue();
    }
    return node.isBoolean() ? (Object) node.booleanValue() : node.textValue();
  }
}
