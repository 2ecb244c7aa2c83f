package kiosko.job.decode;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kiosko.schemas.text.NameCache;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.wire.AvroSchemas;
import kiosko.schemas.wire.JsonTree;
import org.jspecify.annotations.Nullable;

/** Reads a pipeline's fields from a JSON object in one pass, skipping the rest. */
final class JsonReader implements ValueReader {
  /** A place in the object that some field's path passes through or ends at. */
  private static final class Node {
    final Map<String, Node> members = new HashMap<>();
    final List<Slot> slots = new ArrayList<>();
    long lastSeenIn = -1;
  }

  private final Node root = new Node();
  private final NameCache names = new NameCache();
  private long records;

  JsonReader(List<Slot> slots) {
    for (Slot slot : slots) {
      Node node = root;
      for (String step : slot.field().path()) {
        node = node.members.computeIfAbsent(step, unused -> new Node());
      }
      node.slots.add(slot);
    }
  }

  @Override
  public void read(byte[] value, @Nullable Object[] row) {
    records++;
    try (JsonParser parser = JsonTree.MAPPER.createParser(value)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw new BadValueException("the record is not a JSON object");
      }
      readMembers(parser, root, row);
      if (parser.nextToken() != null) {
        throw new BadValueException("something follows the JSON object");
      }
    } catch (IOException | NumberFormatException e) {
      throw JsonTree.notJson(e);
    }
  }

  private void readMembers(JsonParser parser, Node object, @Nullable Object[] row)
      throws IOException {
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      Node node = object.members.get(names.normalize(key));
      JsonToken token = parser.nextToken();
      if (node == null) {
        skip(parser);
        continue;
      }
      if (node.lastSeenIn == records) {
        throw new BadValueException(key + " is in the record twice");
      }
      node.lastSeenIn = records;
      if (token == JsonToken.START_ARRAY) {
        throw new BadValueException(AvroSchemas.arrayRefusal(key));
      } else if (token == JsonToken.START_OBJECT && node.slots.isEmpty()) {
        readMembers(parser, node, row);
      } else if (token != JsonToken.VALUE_NULL) {
        if (token == JsonToken.START_OBJECT || !node.members.isEmpty()) {
          throw new BadValueException(
              key
                  + (token == JsonToken.START_OBJECT
                      ? " is an object, not a single value"
                      : " is not an object"));
        }
        Object value = scalar(parser);
        node.slots.forEach(slot -> slot.set(row, value));
      }
    }
  }

  /** Reads what it skips, so that a record is valid or not whichever fields are wanted. */
  private static void skip(JsonParser parser) throws IOException {
    int depth = 0;
    for (JsonToken token = parser.currentToken(); ; token = parser.nextToken()) {
      if (token.isScalarValue()) {
        Object unused = scalar(parser);
      }
      depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      if (depth == 0) {
        return;
      }
    }
  }

  private static Object scalar(JsonParser parser) throws IOException {
    JsonToken token = parser.currentToken();
    if (token.isNumeric()) {
      return parser.getDecimalValue();
    }
    return token.isBoolean() ? (Object) parser.getBooleanValue() : parser.getText();
  }
}
