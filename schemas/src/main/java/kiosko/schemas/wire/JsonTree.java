package kiosko.schemas.wire;

import static kiosko.schemas.text.Text.oneLine;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import kiosko.schemas.Limits;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.text.NameCache;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** Reads fields from a JSON object that is held whole. */
public final class JsonTree {
  /** Strict about what JSON leaves open, and exact about numbers. */
  public static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(Limits.NESTING).build())
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();

  private final List<Field> fields;
  private final List<List<String>> paths;
  private final NameCache names = new NameCache();

  public JsonTree(List<Field> fields) {
    this.fields = fields;
    this.paths = fields.stream().map(Field::path).toList();
  }

  public static BadValueException notJson(Exception failure) {
    String reason =
        failure instanceof JacksonException json
            ? json.getOriginalMessage()
            : Causes.reason(failure);
    return new BadValueException(
        reason.contains("nesting depth")
            ? "the record is nested deeper than the limit of " + Limits.NESTING
            : "this is not valid JSON: "
                + oneLine(reason.replaceAll(": enable `.*| \\(start marker.*|\\R.*", "")));
  }

  /** Each field's text, number, boolean or null, not yet converted to its type. */
  public @Nullable Object[] values(byte[] json) {
    JsonNode root;
    try {
      root = MAPPER.readTree(json);
    } catch (IOException | NumberFormatException e) {
      throw notJson(e);
    }
    if (!root.isObject()) {
      throw new BadValueException("the record is not a JSON object");
    }
    @Nullable Object[] values = new Object[fields.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = value(root, paths.get(i));
    }
    return values;
  }

  private @Nullable Object value(JsonNode root, List<String> path) {
    JsonNode node = root;
    for (String step : path) {
      if (node.isNull() || node.isMissingNode()) {
        return null;
      }
      if (!node.isObject()) {
        throw new BadValueException(
            String.join(".", path) + " lies inside a value that is not an object");
      }
      node = member(node, step);
      if (node.isArray()) {
        throw new BadValueException(AvroSchemas.arrayRefusal(step));
      }
    }
    if (node.isObject()) {
      throw new BadValueException(String.join(".", path) + " is an object, not a single value");
    }
    if (node.isNumber()) {
      return node.decimalValue();
    }
    return node.isBoolean() ? (Object) node.booleanValue() : node.textValue();
  }

  private JsonNode member(JsonNode object, String name) {
    JsonNode found = MAPPER.missingNode();
    for (Map.Entry<String, JsonNode> member : object.properties()) {
      if (names.normalize(member.getKey()).equals(name)) {
        if (!found.isMissingNode()) {
          throw new BadValueException(name + " is in the record twice");
        }
        found = member.getValue();
      }
    }
    return found;
  }
}
