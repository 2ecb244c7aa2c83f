package kiosko.inputs.dimension;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.NameCache;
import kiosko.inputs.file.JsonLinesFile;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.schemas.wire.RecordTree;

/**
 * A dimension in JSON Lines. With {@code findsColumns}, its columns are the members that hold a
 * single value on every line that has them.
 */
record JsonLinesTable(JsonLinesFile file, boolean findsColumns) implements RowFile {
  private static final int MAX_COLUMNS = 1000;

  @Override
  public String name() {
    return file.name();
  }

  @Override
  public List<Field> columns() {
    if (!findsColumns) {
      return List.of();
    }
    // Sorted, so that the order of the lines does not decide that of the columns.
    Map<String, Field> found = new TreeMap<>();
    Set<String> leftOut = new HashSet<>(Set.of(""));
    NameCache names = new NameCache();
    try (Stream<JsonNode> lines =
        file.read(List.of(), (line, json) -> RecordTree.ofJson(json, 0))) {
      lines
          .limit(Limits.MAX_DIMENSION_ROWS)
          .flatMap(JsonNode::propertyStream)
          .forEach(
              member -> {
                String name = names.normalize(member.getKey());
                found.computeIfAbsent(
                    name, unused -> Field.optional(member.getKey(), ValueType.STRING));
                if (member.getValue().isContainerNode()) {
                  leftOut.add(name);
                }
                if (found.size() > MAX_COLUMNS) {
                  throw new RefusedException(
                      "Cannot load %s: its lines have more than %,d different members. List those to keep under columns.",
                      name(), MAX_COLUMNS);
                }
              });
    }
    found.keySet().removeAll(leftOut);
    return List.copyOf(found.values());
  }

  @Override
  public Field place(Field flat) {
    return flat.at(flat.origin(), Splitter.on('.').splitToList(flat.from().get(0)));
  }

  @Override
  public Stream<Line> read(List<Field> fields) {
    return file.read(fields);
  }
}
