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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import kiosko.core.Limits;
import kiosko.core.failure.Causes;
import kiosko.core.text.NameCache;
import kiosko.core.text.Utf8Text;
import kiosko.schemas.pipeline.Envelope;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.DecimalEncoding;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.Items;
import kiosko.schemas.value.PathStep;
import org.jspecify.annotations.Nullable;

/** Reads a pipeline's fields from a JSON object, by parsing it into a tree. */
public final class JsonTree {

  /** Refuses duplicate keys and trailing text, and keeps every digit of a number. */
  public static final JsonMapper MAPPER = mapper(Limits.MAX_NESTING);

  private static final ObjectReader VALUES =
      MAPPER.reader().without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final List<Field> fields;
  private final Set<String> firstSteps;
  private final List<List<PathStep>> paths;
  private final NameCache names = new NameCache();
  private final int[] inValue;
  private final int[] inItem;
  // Several fields mostly lie in the same text.
  private String lastText = "null";
  private JsonNode lastParsed = MAPPER.nullNode();

  public JsonTree(List<Field> fields) {
    this.fields = fields;
    this.paths = PathStep.pathsOf(fields);
    this.inValue = Field.ordinals(fields, Field::isInValue);
    this.inItem = Field.ordinals(fields, field -> field.origin() == Field.Origin.ITEM);
    this.firstSteps =
        IntStream.of(inValue)
            .mapToObj(paths::get)
            .flatMap(path -> path.stream().limit(1))
            .map(PathStep::normal)
            .collect(toSet());
  }

  static JsonFactory factory(int maxNesting) {
    return JsonFactory.builder()
        .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(maxNesting).build())
        .build();
  }

  static JsonMapper mapper(int maxNesting) {
    return JsonMapper.builder(factory(maxNesting))
        .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
        .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
        .build();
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
                    reason.replaceAll(
                        ": enable `.*|, from `[^`]*`| \\((start marker|for \\w+ starting at).*|\\R.*",
                        "")));
  }

  /**
   * Each field's text, number, boolean or null, not yet converted to its type. Items are {@link
   * Items#rowsIn rows} of those.
   */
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
    for (int i : inValue) {
      values[i] = value(root, paths.get(i), fields.get(i));
    }
    return values;
  }

  /** The value of one field, the rest of whose path lies in a text that holds JSON. */
  @Nullable Object valueInText(String text, int ordinal, List<PathStep> rest) {
    Field field = fields.get(ordinal);
    return value(parsed(text, field), rest, field);
  }

  /** Members that no field wants are checked, but left out of the tree. */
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
    for (int depth = 0; depth < path.size(); depth++) {
      PathStep step = path.get(depth);
      node = node.isTextual() ? parsed(node.textValue(), field) : node;
      if (node.isNull() || node.isMissingNode()) {
        return null;
      }
      if (!node.isObject()) {
        throw notInAnObject(field);
      }
      node =
          node.has(step.exact())
              ? node.path(step.exact())
              : step.pick(node::fieldNames, names::normalize)
                  .map(node::path)
                  .orElse(MAPPER.missingNode());
      if (node.isArray() && (field.origin() != Field.Origin.ITEMS || depth < path.size() - 1)) {
        throw new BadValueException(Items.refusal(step.normal()));
      }
    }
    if (field.origin() == Field.Origin.ITEMS) {
      return items(node.isTextual() ? parsed(node.textValue(), field) : node, field);
    }
    if (field.type().isNumber() && isScaledDecimal(node)) {
      return DecimalEncoding.ofBase64(
          node.path("value").textValue(), node.path("scale").intValue(), field);
    }
    if (node.isContainerNode()) {
      throw new BadValueException(
          (path.isEmpty() ? field.name() : String.join(".", field.from()))
              + (node.isArray() ? " is an array" : " is an object")
              + ", not a single value");
    }
    if (node.isNumber()) {
      return node.decimalValue();
    }
    return node.isBoolean() ? (Object) node.booleanValue() : node.textValue();
  }

  /** Whether it is Debezium's object for a decimal whose scale differs from value to value. */
  static boolean isScaledDecimal(JsonNode node) {
    return node.size() == 2 && node.path("scale").isInt() && node.path("value").isTextual();
  }

  private @Nullable List<@Nullable Object[]> items(JsonNode array, Field field) {
    if (array.isNull() || array.isMissingNode()) {
      return null;
    }
    if (!array.isArray()) {
      throw new BadValueException(Items.nameOf(field) + " is not an array, which items needs");
    }
    Items.requireCount(field, array.size());
    List<@Nullable Object[]> items = new ArrayList<>(array.size());
    for (JsonNode element : array) {
      @Nullable Object[] item = new Object[fields.size()];
      try {
        for (int i : inItem) {
          item[i] = value(element, paths.get(i), fields.get(i));
        }
      } catch (BadValueException e) {
        throw Items.failure(field, items.size(), e);
      }
      items.add(item);
    }
    return items;
  }

  private JsonNode parsed(String text, Field field) {
    if (!text.equals(lastText)) {
      Envelope.requireAvailable(text, field);
      try {
        lastParsed = MAPPER.readValue(text, JsonNode.class);
      } catch (IOException | NumberFormatException e) {
        throw new BadValueException(
            "%s lies inside a text, and %s",
            field.from().isEmpty() ? field.name() : String.join(".", field.from()),
            notJson(e).detail());
      }
      lastText = text;
    }
    return lastParsed;
  }

  private static BadValueException notInAnObject(Field field) {
    return new BadValueException(
        String.join(".", field.from()) + " lies inside a value that is not an object");
  }
}
