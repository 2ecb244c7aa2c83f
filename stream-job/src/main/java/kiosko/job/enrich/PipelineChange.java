package kiosko.job.enrich;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static kiosko.core.failure.Setting.OUT;
import static kiosko.core.text.Text.format;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.dimension.Dimension;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;

/** A pipeline may gain columns. It may not change what the columns of stored rows mean. */
public final class PipelineChange {
  private PipelineChange() {}

  public static void requireCompatible(
      DimensionSnapshot stored, DimensionSnapshot wanted, OutFolder out) {
    Map<String, String> now = meanings(wanted.after(stored));
    meanings(stored)
        .forEach(
            (subject, was) -> {
              String is = now.get(subject);
              if (!was.equals(is)) {
                throw new RefusedException(
                    "Cannot use this pipeline on %s: %s was %s and would be %s, which changes the meaning of stored rows. Undo that, or give it a new %s.",
                    out, subject, was, requireNonNullElse(is, "gone"), OUT);
              }
            });
  }

  /**
   * The fields that are now read another way. That is allowed, since the topic may have changed,
   * but it does not correct stored rows.
   */
  public static List<String> fieldsReadOtherwise(
      DimensionSnapshot stored, DimensionSnapshot wanted) {
    Function<Field, List<Object>> reading =
        field ->
            List.of(
                field.name(),
                field.path(),
                String.valueOf(field.timeFormat()),
                String.valueOf(field.timezone()));
    List<List<Object>> now = wanted.pipeline().fields().stream().map(reading).toList();
    return Field.names(
        stored.pipeline().fields().stream()
            .filter(field -> !now.contains(reading.apply(field)))
            .toList());
  }

  private static Map<String, String> meanings(DimensionSnapshot snapshot) {
    Pipeline pipeline = snapshot.pipeline();
    Map<String, String> meanings = new LinkedHashMap<>();
    // These keys contain a space, so that they cannot clash with a column called id or timezone.
    meanings.put("the id", pipeline.id().stream().sorted().toList().toString());
    meanings.put("the timezone", pipeline.timezone().normalized().getId());
    pipeline
        .fields()
        .forEach(field -> meanings.put(field.name(), "a field of type " + field.type()));
    for (Dimension dimension : snapshot.loaded().dimensions()) {
      Field validAt = dimension.validAt();
      String join =
          Field.names(dimension.keys()).stream().sorted().collect(joining(", "))
              + (validAt == null ? "" : " at " + validAt.name());
      dimension
          .kept()
          .forEach(
              column ->
                  meanings.put(column.name(), format("a %s joined on %s", column.type(), join)));
    }
    pipeline
        .derived()
        .forEach(
            column ->
                meanings.put(column.name(), column.expression().replaceAll("\\s+", " ").strip()));
    snapshot
        .derived()
        .forEach(column -> meanings.put("the type of " + column.name(), column.type().toString()));
    return meanings;
  }
}
