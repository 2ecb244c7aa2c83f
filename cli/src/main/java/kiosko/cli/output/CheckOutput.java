package kiosko.cli.output;

import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.inputs.dimension.Dimension;
import kiosko.producer.replay.OrderFile;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Field;
import kiosko.tables.snapshot.DimensionSnapshot;

/** Shows how a pipeline and its files are understood. */
public final class CheckOutput {
  private final DimensionSnapshot snapshot;
  private final List<FilePreview> dimensions;
  private final Optional<FilePreview> orders;

  public CheckOutput(PipelineFile file, Function<Pipeline, Optional<OrderFile>> orders, long rows) {
    this.snapshot = DimensionSnapshot.load(file);
    this.dimensions =
        snapshot.loaded().dimensions().stream()
            .map(dimension -> FilePreview.of(dimension, file.resolve(dimension.spec()), rows))
            .toList();
    this.orders = orders.apply(file.pipeline()).map(given -> FilePreview.of(given, rows));
  }

  public List<String> lines() {
    Pipeline pipeline = snapshot.pipeline();
    List<String> lines = new ArrayList<>();
    lines.add(
        format(
            "%s is valid: topic %s, as %s, in time zone %s; id %s.",
            pipeline.source().fileName(),
            pipeline.topic(),
            pipeline.wireFormat().name().toLowerCase(Locale.ROOT),
            pipeline.timezone(),
            String.join(", ", pipeline.id())));
    lines.addAll(List.of("", "Columns of enriched, before Kiosko's own:"));
    TextTable columns = new TextTable(column -> false);
    for (Field field : pipeline.fields()) {
      columns.add(field.name(), field.type() + (field.nullable() ? "?" : ""), "from the record");
    }
    for (Dimension dimension : snapshot.loaded().dimensions()) {
      for (Field kept : dimension.kept()) {
        columns.add(kept.name(), kept.type().toString(), "from " + dimension.name());
      }
    }
    for (int i = 0; i < snapshot.derived().size(); i++) {
      Field derived = snapshot.derived().get(i);
      columns.add(
          derived.name(), derived.type().toString(), "= " + pipeline.derived().get(i).expression());
    }
    lines.addAll(columns.lines("  "));
    Stream.concat(dimensions.stream(), orders.stream()).forEach(file -> lines.addAll(file.lines()));
    return lines;
  }

  public ObjectNode json() {
    ObjectNode json = Json.object().put("ok", true).put("topic", snapshot.pipeline().topic());
    ObjectNode columns = json.putObject("columns");
    snapshot.columns().forEach(column -> columns.put(column.name(), column.type().toString()));
    json.putArray("dimensions").addAll(dimensions.stream().map(FilePreview::json).toList());
    orders.ifPresent(file -> json.set("orders", file.json()));
    return json;
  }
}
