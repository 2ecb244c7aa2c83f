package kiosko.cli.output;

import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.tables.snapshot.DimensionSnapshot;

/** A pipeline as it is understood. */
public final class CheckOutput {
  private CheckOutput() {}

  public static List<String> lines(
      DimensionSnapshot snapshot, List<FilePreview> dimensions, Optional<FilePreview> orders) {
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
    pipeline
        .fields()
        .forEach(
            field ->
                columns.add(
                    field.name(), field.type() + (field.nullable() ? "?" : ""), "from the record"));
    snapshot
        .loaded()
        .dimensions()
        .forEach(
            dimension ->
                dimension
                    .kept()
                    .forEach(
                        kept ->
                            columns.add(
                                kept.name(), kept.type().toString(), "from " + dimension.name())));
    for (int i = 0; i < snapshot.derived().size(); i++) {
      columns.add(
          snapshot.derived().get(i).name(),
          snapshot.derived().get(i).type().toString(),
          "= " + pipeline.derived().get(i).expression());
    }
    lines.addAll(columns.lines("  "));
    Stream.concat(dimensions.stream(), orders.stream()).forEach(file -> lines.addAll(file.lines()));
    return lines;
  }

  public static ObjectNode json(
      DimensionSnapshot snapshot, List<FilePreview> dimensions, Optional<FilePreview> orders) {
    ObjectNode json = Json.object().put("ok", true).put("topic", snapshot.pipeline().topic());
    ObjectNode columns = json.putObject("columns");
    snapshot.columns().forEach(column -> columns.put(column.name(), column.type().toString()));
    json.putArray("dimensions").addAll(dimensions.stream().map(FilePreview::json).toList());
    orders.ifPresent(file -> json.set("orders", file.json()));
    return json;
  }
}
