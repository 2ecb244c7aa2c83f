package kiosko.cli.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.file.InputFiles;
import kiosko.inputs.file.RowFile;
import kiosko.producer.replay.OrderFile;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** A file as it is understood: its size, its typed columns and its first rows. */
record FilePreview(
    String name,
    long rows,
    long bytes,
    List<Field> columns,
    List<List<@Nullable Object>> firstRows) {
  private static final int MAX_CELL_WIDTH = 30;

  static FilePreview of(Dimension dimension, long bytes, long shown) {
    List<String> names = new ArrayList<>(dimension.spec().join().values());
    Optional.ofNullable(dimension.spec().valid())
        .ifPresent(valid -> names.addAll(List.of(valid.from(), "before " + valid.to())));
    names.addAll(Field.names(dimension.kept()));
    List<Field> columns =
        Streams.zip(names.stream(), dimension.rowTypes().stream(), Field::required).toList();
    List<List<@Nullable Object>> first = dimension.rows().stream().limit(shown).toList();

    return new FilePreview(dimension.name(), dimension.rows().size(), bytes, columns, first);
  }

  static FilePreview of(OrderFile orders, long shown) {
    try (Stream<RowFile.Line> lines = orders.rows()) {
      return new FilePreview(
          orders.name(),
          orders.size(),
          InputFiles.dataBytes(orders.path()),
          orders.fields(),
          lines.limit(shown).map(line -> Arrays.asList(line.values())).toList());
    }
  }

  List<String> lines() {
    TextTable table = new TextTable(column -> columns.get(column).type().isNumber());
    table
        .add(Field.names(columns))
        .add(columns.stream().map(column -> column.type().toString()).toList());
    firstRows.forEach(row -> table.add(row.stream().map(FilePreview::cell).toList()));
    String title = format("%s: %s, %s", name, counted(rows, "row"), Figures.bytes(bytes));
    return Stream.concat(Stream.of("", title), table.lines("  ").stream()).toList();
  }

  private static String cell(@Nullable Object value) {
    return Figures.cell(value, MAX_CELL_WIDTH);
  }

  ObjectNode json() {
    ObjectNode json = Json.object().put("name", name).put("rows", rows).put("bytes", bytes);
    ArrayNode first = json.putArray("first_rows");
    firstRows.forEach(row -> first.add(Json.row(Field.names(columns), row)));
    return json;
  }
}
