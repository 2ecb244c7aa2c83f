package kiosko.job.source.decode;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kiosko.core.text.NameCache;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.PathStep;
import kiosko.schemas.wire.JsonTree;
import org.jspecify.annotations.Nullable;

/**
 * Reads a pipeline's fields from a JSON object in one pass, skipping the rest. What one pass cannot
 * settle, such as a name in two spellings, is left to {@link JsonTree}.
 */
final class JsonReader implements ValueReader {
  /** A place in the object that some field's path passes through or ends at. */
  private static final class Node {
    final Map<String, Node> members = new HashMap<>();
    final List<Integer> fields = new ArrayList<>();
    final Set<String> spellings = new HashSet<>();
    long lastSeenIn = -1;
    String lastSeenAs = "";
  }

  private final Node root = new Node();
  private final NameCache names = new NameCache();
  private final JsonTree tree;
  // Two fields' names are the same once normalized.
  private final boolean hasSimilarNames;
  private long records;

  JsonReader(List<Field> fields) {
    List<List<PathStep>> paths = PathStep.pathsOf(fields);
    for (int field = 0; field < paths.size(); field++) {
      Node node = root;
      for (PathStep step : paths.get(field)) {
        node = node.members.computeIfAbsent(step.normal(), unused -> new Node());
        node.spellings.add(step.exact());
      }
      node.fields.add(field);
    }
    this.tree = new JsonTree(fields);
    this.hasSimilarNames =
        paths.stream().flatMap(List::stream).anyMatch(step -> !step.taken().isEmpty());
  }

  @Override
  public void read(byte[] value, @Nullable Object[] row) {
    if (hasSimilarNames || !readInOnePass(value, row)) {
      @Nullable Object[] values = tree.values(value);
      System.arraycopy(values, 0, row, 0, values.length);
    }
  }

  private boolean readInOnePass(byte[] value, @Nullable Object[] row) {
    records++;
    try (JsonParser parser = JsonTree.MAPPER.createParser(JsonTree.requireUnicode(value))) {
      return parser.nextToken() == JsonToken.START_OBJECT
          && readMembers(parser, root, row)
          && parser.nextToken() == null;
    } catch (IOException | NumberFormatException e) {
      throw JsonTree.notJson(e);
    }
  }

  private boolean readMembers(JsonParser parser, Node object, @Nullable Object[] row)
      throws IOException {
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      Node node = object.members.get(names.normalize(key));
      JsonToken token = parser.nextToken();
      if (node == null || (node.lastSeenIn == records && wasSeenExactly(node))) {
        skip(parser);
        continue;
      }
      if (node.lastSeenIn == records) {
        return false;
      }
      node.lastSeenIn = records;
      node.lastSeenAs = key;
      if (token == JsonToken.START_OBJECT && node.fields.isEmpty()) {
        if (!readMembers(parser, node, row)) {
          return false;
        }
      } else if (token != JsonToken.VALUE_NULL) {
        if (token.isStructStart() || !node.members.isEmpty()) {
          return false;
        }
        Object value = scalar(parser);
        node.fields.forEach(field -> row[field] = value);
      }
    }
    return true;
  }

  private static boolean wasSeenExactly(Node node) {
    return node.spellings.size() == 1 && node.spellings.contains(node.lastSeenAs);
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
