package kiosko.cli.output;

import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.DimensionFiles;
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
  private final Optional<SampleOutput> sample;

  public CheckOutput(
      PipelineFile file,
      DimensionSnapshot snapshot,
      Optional<OrderFile> orders,
      Optional<SampleOutput> sample,
      long rows) {
    this.snapshot = snapshot;
    this.sample = sample;
    this.dimensions =
        snapshot.loaded().dimensions().stream()
            .map(
                dimension ->
                    FilePreview.of(dimension, DimensionFiles.bytesOf(file, dimension), rows))
            .toList();
    this.orders = orders.map(given -> FilePreview.of(given, rows));
  }

  public boolean ok() {
    return sample.map(SampleOutput::ok).orElse(true);
  }

  public List<String> lines() {
    Pipeline pipeline = snapshot.pipeline();
    List<String> lines = new ArrayList<>();
    lines.add(
        format(
            "%s is valid: topic %s, as %s, in time zone %s; id %s%s.",
            pipeline.source().fileName(),
            pipeline.topic(),
            Json.name(pipeline.wireFormat()),
            pipeline.timezone(),
            String.join(", ", pipeline.id()),
            pipeline.hasVersions()
                ? "; version " + String.join(", ", pipeline.shape().versionColumns())
                : ""));
    pipeline.shape().conditions().forEach(sql -> lines.add(sql.name() + ": " + sql.expression()));
    Optional.ofNullable(pipeline.publish())
        .ifPresent(
            publish ->
                lines.add(
                    format(
                        "publish: to topic %s, as %s, keyed by %s",
                        publish.topic(),
                        Json.name(publish.format()),
                        String.join(", ", publish.key()))));
    lines.addAll(List.of("", "Columns of enriched, before Kiosko's own:"));
    TextTable columns = new TextTable(column -> false);
    for (Field field : pipeline.fields()) {
      columns.add(field.name(), field.type() + (field.nullable() ? "?" : ""), originOf(field));
    }
    for (Dimension dimension : snapshot.loaded().dimensions()) {
      for (Field kept : dimension.kept()) {
        columns.add(
            kept.name(), kept.type() + (kept.nullable() ? "?" : ""), "from " + dimension.name());
      }
    }
    for (int i = 0; i < snapshot.derived().size(); i++) {
      Field derived = snapshot.derived().get(i);
      columns.add(
          derived.name(), derived.type().toString(), "= " + pipeline.derived().get(i).expression());
    }
    lines.addAll(columns.lines("  "));
    Stream.concat(dimensions.stream(), orders.stream()).forEach(file -> lines.addAll(file.lines()));
    sample.ifPresent(output -> lines.addAll(output.lines()));
    return lines;
  }

  public ObjectNode json() {
    ObjectNode json = Json.object().put("ok", ok()).put("topic", snapshot.pipeline().topic());
    ObjectNode columns = json.putObject("columns");
    snapshot.columns().forEach(column -> columns.put(column.name(), column.type().toString()));
    json.putArray("dimensions").addAll(dimensions.stream().map(FilePreview::json).toList());
    orders.ifPresent(file -> json.set("orders", file.json()));
    sample.ifPresent(output -> json.set("sample", output.json()));
    return json;
  }

  private static String originOf(Field field) {
    return switch (field.origin()) {
      case VALUE -> "from the record";
      case ITEMS -> "the place in " + String.join(".", field.from()) + ", from 0";
      case ITEM -> "from each item";
      case NONE -> "whether this version ends the order";
      case KEY, HEADER, TIMESTAMP, ENVELOPE -> "from the record's " + Json.name(field.origin());
    };
  }
}
