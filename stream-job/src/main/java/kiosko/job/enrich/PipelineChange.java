package kiosko.job.enrich;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static kiosko.core.failure.Setting.OUT;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.dimension.Dimension;
import kiosko.schemas.pipeline.DimensionSpec;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.spark.expression.OrderCondition;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/** A pipeline may gain columns. It may not change what the columns of stored rows mean. */
public final class PipelineChange {
  private static final String TYPE_OF = "the type of ";
  private static final Pattern QUOTED_OR_SPACE =
      Pattern.compile("(?s)(['\"])(?:\\\\.|(?!\\1).)*+\\1|\\s+");

  private PipelineChange() {}

  public static void requireCompatible(
      DimensionSnapshot stored, DimensionSnapshot wanted, OutFolder out) {
    requireRestatable(stored, wanted, out);
    List<Pipeline.DerivedColumn> changed = changedExpressions(stored, wanted);
    if (!changed.isEmpty()) {
      Pipeline.DerivedColumn was = changed.get(0);
      throw new RefusedException(
          "Cannot use this pipeline on %s: %s was %s and would be %s, which changes the meaning of stored rows. Undo that, or compute those rows again with restate.",
          out, was.name(), textOf(was), requireNonNull(expressions(wanted).get(was.name())));
    }
  }

  /** A restatement may also change how a column is derived, though not its type. */
  public static void requireRestatable(
      DimensionSnapshot stored, DimensionSnapshot wanted, OutFolder out) {
    requireColumnsOfQueries(stored, wanted, out);
    requireSame(meanings(stored), meanings(wanted.after(stored)), out);
  }

  /** The stored derived columns whose expression differs in {@code wanted}, or is gone. */
  public static List<Pipeline.DerivedColumn> changedExpressions(
      DimensionSnapshot stored, DimensionSnapshot wanted) {
    Map<String, String> now = expressions(wanted);
    return stored.pipeline().derived().stream()
        .filter(was -> !textOf(was).equals(now.get(was.name())))
        .toList();
  }

  private static Map<String, String> expressions(DimensionSnapshot snapshot) {
    return snapshot.pipeline().derived().stream()
        .collect(toMap(Pipeline.DerivedColumn::name, PipelineChange::textOf));
  }

  /** A database may gain a column that the pipeline never names, so the user is told. */
  public static Optional<String> gainedColumns(DimensionSnapshot earlier, DimensionSnapshot later) {
    List<String> gained = new ArrayList<>(Field.names(later.columns()));
    gained.removeAll(Field.names(earlier.columns()));
    return gained.isEmpty()
        ? Optional.empty()
        : Optional.of(
            format(
                "From now on, enriched%s also %s %s. Earlier rows have null there; restate fills in what can be joined or derived.",
                later.pipeline().publish() == null ? "" : " and the output topic",
                later.pipeline().publish() == null ? "has" : "have",
                String.join(", ", gained)));
  }

  private static void requireColumnsOfQueries(
      DimensionSnapshot stored, DimensionSnapshot wanted, OutFolder out) {
    List<String> now = Field.names(wanted.columns());
    for (Dimension dimension : stored.loaded().dimensions()) {
      for (Field column : dimension.kept()) {
        if (dimension.spec().source() instanceof DimensionSpec.Database
            && !now.contains(column.name())) {
          throw new RefusedException(
              "Cannot use this pipeline on %s: %s no longer gives %s, which stored rows have. Have its query give that column again, if only as a null of its type, %s.",
              out, dimension.name(), column.name(), column.type());
        }
      }
    }
  }

  /**
   * The records that it has left out are stored nowhere, so another filter could not bring them
   * back.
   */
  public static void requireSameFilter(
      DimensionSnapshot stored, DimensionSnapshot wanted, OutFolder out) {
    requireSame(filterOf(stored.pipeline()), filterOf(wanted.pipeline()), out);
  }

  /**
   * Refuses a change to how a field of {@code where} is read: the records that it has left out
   * would not be read again.
   */
  public static void requireFilterReadsTheSame(
      DimensionSnapshot stored, DimensionSnapshot wanted, OutFolder out) {
    Pipeline.DerivedColumn where = wanted.pipeline().shape().where();
    for (String field : fieldsReadOtherwise(stored, wanted)) {
      if (where != null
          && new OrderCondition(where, wanted.pipeline()).fieldsRead().contains(field)) {
        throw new RefusedException(
            "Cannot use this pipeline on %s: where reads %s, which is now read in another way, and the records that it left out would not be read again. Give it a new %s.",
            out, field, OUT);
      }
    }
  }

  private static Map<String, String> filterOf(Pipeline pipeline) {
    return Map.of("the condition of where", textOf(pipeline.shape().where()));
  }

  /** With its whitespace normalized, except within string literals, where it changes the value. */
  private static String textOf(Pipeline.@Nullable DerivedColumn sql) {
    return sql == null
        ? "none"
        : QUOTED_OR_SPACE
            .matcher(sql.expression())
            .replaceAll(match -> match.group().isBlank() ? " " : "$0")
            .strip();
  }

  private static void requireSame(
      Map<String, String> before, Map<String, String> now, OutFolder out) {
    before.forEach(
        (subject, was) -> {
          String is = now.get(subject);
          if (!was.equals(is)) {
            throw new RefusedException(
                "Cannot use this pipeline on %s: %s was %s and would be %s, which changes the meaning of stored rows. %s, or give it a new %s.",
                out,
                subject,
                was,
                requireNonNullElse(is, "gone"),
                is != null && subject.startsWith(TYPE_OF)
                    ? "Cast the expression to " + was
                    : "Undo that",
                OUT);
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
                field.origin(),
                field.path(),
                String.valueOf(field.format()),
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
    meanings.putAll(filterOf(pipeline));
    meanings.put("the version", pipeline.shape().versionColumns().toString());
    meanings.put("the condition of deleted", textOf(pipeline.shape().deleted()));
    meanings.put(
        "the list of item fields",
        Field.names(pipeline.fields().stream().filter(Field::isOfItem).toList()).stream()
            .sorted()
            .toList()
            .toString());
    meanings.put(
        "the array of items",
        pipeline.items().map(array -> String.join(".", array.path())).orElse("none"));
    meanings.put(
        "the timezone", pipeline.timezone().normalized().getId().replaceFirst("^Z$", "UTC"));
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
    pipeline.derived().forEach(column -> meanings.put(column.name(), "a derived column"));
    snapshot
        .derived()
        .forEach(column -> meanings.put(TYPE_OF + column.name(), column.type().toString()));
    return meanings;
  }
}
