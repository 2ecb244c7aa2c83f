package kiosko.inputs.draft;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.oneLine;

import com.fasterxml.jackson.databind.node.TextNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.text.Names;
import kiosko.core.text.Text;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.inputs.file.JsonLinesFile;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * A commented pipeline file for some orders and their dimensions: a first guess, for the user to
 * read and fix.
 */
public final class PipelineDraft {
  private static final String TEST_NAME = "(is_?)?test(_order)?";

  /** YAML takes these only as escapes. */
  private static final Pattern NOT_YAML =
      Pattern.compile("[\\x7F-\\x9F\\p{Cs}\\u2028\\u2029\\uFFFE\\uFFFF]");

  /** A YAML key has at most 1,024 characters, with its escapes and any prefix. */
  private static final int MAX_NAME_LENGTH = 128;

  private final Path folder;
  private final CsvSettings settings;
  private final List<String> lines = new ArrayList<>();
  private final List<String> doubts = new ArrayList<>();
  private final Map<String, List<@Nullable String>> joinable = new LinkedHashMap<>();
  private final List<Field> columns = new ArrayList<>();
  private final Set<String> ofItems = new HashSet<>();
  private final Set<String> reserved = new HashSet<>(LoadedPipeline.RESERVED);

  /** {@code folder} is where the file will be written; its paths are relative to that. */
  public static PipelineDraft ofFile(
      Path orders, List<Path> dimensions, Path folder, CsvSettings settings) {
    if (JsonLinesFile.hasExtension(orders)) {
      return ofRecords(RecordSample.ofFile(orders), dimensions, folder, settings);
    }
    PipelineDraft draft = new PipelineDraft(folder, settings);
    draft.writeOrders(draft.sample(orders));
    return draft.finish(dimensions);
  }

  public static PipelineDraft ofRecords(
      RecordSample records, List<Path> dimensions, Path folder, CsvSettings settings) {
    PipelineDraft draft = new PipelineDraft(folder, settings);
    draft.writeOrders(records, new ShapeGuess(records));
    return draft.finish(dimensions);
  }

  private PipelineDraft(Path folder, CsvSettings settings) {
    this.folder = folder.toAbsolutePath().normalize();
    this.settings = settings;
  }

  private PipelineDraft finish(List<Path> dimensionFiles) {
    writeDimensions(dimensionFiles.stream().map(this::sample).toList());
    writeRevenue();
    lines.addAll(2, doubts.stream().map(doubt -> "# Unsure: " + oneLine(doubt)).toList());
    return this;
  }

  public String text() {
    return NOT_YAML
        .matcher(String.join("\n", lines) + "\n")
        .replaceAll(found -> format("\\\\u%04x", (int) found.group().charAt(0)));
  }

  /** What could not be guessed. */
  public List<String> doubts() {
    return doubts;
  }

  private Sample sample(Path file) {
    Sample sample = new Sample(file, settings);
    if (!sample.indexed.isEmpty()) {
      doubts.add(
          format(
              "Columns of %s with an index in their name, such as %s, are left out. Rename them to keep them.",
              file.getFileName(), Text.quoted(sample.indexed.get(0))));
    }
    return sample;
  }

  private void writeOrders(Sample orders) {
    String topic = orders.stem().replaceAll("[^a-z0-9_]", "");
    writeHeading(
        topic.isEmpty() ? "orders" : topic, List.of("format: json  # or avro, or confluent"));
    Map<String, String> names = new HashMap<>();
    orders.columns.forEach(column -> names.put(column.name(), keep(orders, column, "  ")));
    add(
        "",
        "# The fields that together identify an order. These tell the sampled rows apart: make sure that they always will.",
        KeyGuess.id(orders).stream()
            .map(name -> quote(requireNonNull(names.get(name))))
            .collect(joining(", ", "id: [", "]")));
  }

  private void writeOrders(RecordSample records, ShapeGuess shape) {
    List<String> framing = new ArrayList<>(records.framing());
    if (shape.envelope) {
      framing.add(
          "envelope: debezium  # later records are newer versions, and a delete ends the order");
    }
    if (shape.keyField != null) {
      framing.add(
          "key_format: "
              + (records.hasFramedKeys()
                  ? "confluent"
                  : shape.keyField.from().isEmpty() ? "string" : "json"));
    }
    writeHeading(records.topic(), framing);
    reserved.addAll(List.of(Pipeline.DELETED, Pipeline.ITEM_INDEX));
    Map<String, String> names = new HashMap<>();
    Field inKey = shape.keyField;
    if (inKey != null) {
      add(
          format(
              "  %s: {type: string, from: %s}",
              inKey.name(),
              quote(
                  Stream.concat(Stream.of("$key"), inKey.from().stream()).collect(joining(".")))));
      reserved.add(inKey.name());
    }
    for (Field column : shape.orders.columns) {
      // Other events lack it, and where needs all that it reads.
      boolean mayBeAbsent = shape.where != null && column.name().matches(TEST_NAME);
      names.put(
          column.name(),
          keep(
              shape.orders,
              mayBeAbsent
                  ? new Field(column.name(), column.type(), true, column.from(), column.format())
                  : column,
              "  "));
    }
    Sample items = shape.items;
    if (items != null) {
      add(
          "",
          "# Each item gets a row of its own.",
          "items:",
          "  from: " + quote(String.join(".", shape.itemsPath)),
          "  fields:");
      items.columns.forEach(column -> ofItems.add(keep(items, column, "    ")));
    }
    Function<List<String>, String> listed =
        fields ->
            fields.stream()
                .map(
                    name ->
                        quote(
                            inKey != null && name.equals(inKey.name())
                                ? name
                                : names.getOrDefault(name, name)))
                .collect(joining(", ", "[", "]"));
    add(
        "",
        "# The fields that together identify an order, through all of its changes.",
        "id: " + listed.apply(shape.id));
    if (!shape.version.isEmpty()) {
      add(
          "# Of an order's versions, the table current has the highest.",
          "version: " + listed.apply(shape.version));
    }
    writeConditions(shape);
    doubts.addAll(shape.doubts);
  }

  /** Only the user knows what does not count, so most of these stay comments. */
  private void writeConditions(ShapeGuess shape) {
    Optional<String> test = first(type -> type.kind() == ValueType.Kind.BOOLEAN, TEST_NAME);
    if (shape.where != null) {
      add(
          "where: "
              + quote(shape.where)
              + test.map(name -> "  # to leave test orders out, add: AND " + name + " IS NOT TRUE")
                  .orElse(""));
    } else {
      test.ifPresent(name -> add("# where: " + name + " IS NOT TRUE  # leaves test orders out"));
    }
    Optional<String> ending = likelyEnding();
    ending.ifPresent(sql -> add("# deleted: " + sql + "  # takes such an order out of current"));
    if (test.isPresent() || ending.isPresent()) {
      shape.doubts.add(
          "Some orders may not count, such as test orders or cancelled ones. Check 'where' and 'deleted': neither can change once orders are enriched.");
    }
  }

  /** A condition that may say that an order has ended. */
  private Optional<String> likelyEnding() {
    Optional<String> byValue =
        columns.stream()
            .map(Field::name)
            .filter(name -> name.matches(".*(status|state|type|event)"))
            .flatMap(
                name ->
                    requireNonNull(joinable.get(name)).stream()
                        .filter(
                            value ->
                                value != null
                                    && value.matches(
                                        "(?i)([\\w.]+[/._])?(void(ed)?|cancell?ed|deleted)"))
                        .map(value -> inSql(name) + " = '" + value + "'"))
            .findFirst();
    return first(type -> true, "_*(is_?)?deleted")
        .map(name -> inSql(name) + " = 'true'")
        .or(() -> byValue)
        .or(
            () ->
                first(ValueType::isTime, "(cancell?ed|voided|deleted)_?(at|on)")
                    .map(name -> inSql(name) + " IS NOT NULL"));
  }

  private void writeHeading(String topic, List<String> framing) {
    add(
        "# Drafted by kiosko init from the first orders and rows. Read it, then run kiosko check.",
        "# docs/pipeline.md explains every key.",
        "topic: " + topic);
    lines.addAll(framing);
    add(
        "timezone: UTC  # for times that name no zone, and for business days",
        "",
        "# A record without a field is malformed, unless the type ends in ?. Remove what you do not need.",
        "fields:");
  }

  /** A dimension that joins through another is placed after it. */
  private void writeDimensions(List<Sample> dimensions) {
    List<Sample> left = new ArrayList<>(dimensions);
    if (!left.isEmpty()) {
      add(
          "",
          "# Joined in this order. An order that matches no row is rejected, unless optional: true is added.",
          "dimensions:");
    }
    while (!left.isEmpty()) {
      Sample next =
          left.stream()
              .filter(dimension -> !KeyGuess.join(dimension, joinable).isEmpty())
              .findFirst()
              .orElse(left.get(0));
      left.remove(next);
      writeDimension(next, KeyGuess.join(next, joinable));
    }
  }

  private void writeDimension(Sample dimension, Map<String, String> join) {
    String path = quote(folder.relativize(dimension.path.toAbsolutePath().normalize()).toString());
    Path file = dimension.path.getFileName();
    if (join.isEmpty()) {
      commentOut(path, format("Found no unique key by which %s joins the orders", file));
      return;
    }
    // A timestamp equals a date only at midnight, so such a key becomes a period of validity.
    List<String> byDay =
        join.keySet().stream()
            .filter(
                name -> isTimestamp(name) && dimension.holdsDays(requireNonNull(join.get(name))))
            .toList();
    if (byDay.size() > 1 || byDay.size() == join.size()) {
      commentOut(
          path,
          format(
              "%s has a row for each day, and %s is a timestamp. Join it on a new field, {type: date, from: %2$s}",
              file, byDay.get(0)));
      return;
    }
    add(
        "  - path: " + path,
        join.entrySet().stream()
            .filter(pair -> !byDay.contains(pair.getKey()))
            .map(pair -> quote(pair.getKey()) + ": " + quote(pair.getValue()))
            .collect(joining(", ", "    join: {", "}  # order's column: dimension's")));
    for (String name : byDay) {
      add(
          format(
              "    valid: {at: %s, from: %s, to: %2$s, to_inclusive: true}  # each row holds for its day",
              quote(name), quote(requireNonNull(join.get(name)))));
    }
    if (!settings.encoding().equals("UTF-8")) {
      add("    encoding: " + settings.encoding());
    }
    if (settings.delimiter() != null) {
      add("    delimiter: " + quote(settings.delimiter().toString()));
    }
    if (settings.decimalMark() != null) {
      add("    decimal_mark: " + quote(settings.decimalMark().toString()));
    }
    add("    columns:");
    dimension.columns.stream()
        .filter(column -> !join.containsValue(column.name()))
        .forEach(column -> keep(dimension, column, "      "));
  }

  private void commentOut(String path, String doubt) {
    doubts.add(doubt + "; its entry is commented out.");
    add("  # - path: " + path, "  #   join: {order_column: dimension_column}");
  }

  private boolean isTimestamp(String name) {
    return columns.get(Field.names(columns).indexOf(name)).type().kind()
        == ValueType.Kind.TIMESTAMP;
  }

  /** Writes a column's line, and returns the name that it got. */
  @CanIgnoreReturnValue
  private String keep(Sample file, Field column, String indent) {
    String name = column.name().replaceFirst("^(.{" + MAX_NAME_LENGTH + "}).+", "$1");
    while (joinable.containsKey(name) || reserved.contains(name)) {
      name = file.stem() + "_" + name;
    }
    String type = column.type().toString().replace("(18,6)", "") + (column.nullable() ? "?" : "");
    String from = String.join(".", column.from());
    String more =
        (Names.normalize(from).equals(name) && column.from().size() == 1
                ? ""
                : ", from: " + quote(from))
            + (column.format() == null ? "" : ", format: " + column.format());
    add(
        indent
            + quote(name)
            + ": "
            + (more.isEmpty() ? type : "{type: " + quote(type) + more + "}"));
    joinable.put(name, file.values(column.name()));
    columns.add(Field.optional(name, column.type()));
    return name;
  }

  private void writeRevenue() {
    Optional<String> exact = firstPerLine("(item_)?(quantity|qty|units)");
    Optional<String> units = exact.or(() -> firstPerLine(TreeColumns.QUANTITY_NAME.pattern()));
    if (exact.isEmpty()) {
      units.ifPresent(name -> doubts.add(name + " is taken for the quantity."));
    }
    // Any other price may be a total or a cost, and would give a plausible but wrong revenue.
    Optional<String> price =
        firstPerLine("(item_)?((unit|sale|selling|item)_?)?price(_amount)?|price_(each|per_unit)");
    Optional<String> total =
        first(ValueType::isNumber, "(grand_|order_)?total(_price|_amount)?|amount")
            .filter(
                unused -> (units.isEmpty() || price.isEmpty()) && !joinable.containsKey("revenue"));
    add("", "# Derived columns, as Spark SQL.");
    if (units.isPresent() && price.isPresent() && !joinable.containsKey("revenue")) {
      add("columns:", "  revenue: " + quote(inSql(units.get()) + " * " + inSql(price.get())));
    } else {
      if (!joinable.containsKey("revenue")) {
        doubts.add(
            total
                .map(
                    name ->
                        "Found no quantity and unit price, so "
                            + name
                            + " is taken for the revenue.")
                .orElse(
                    "Found no unit price, or no quantity, to make a revenue of. Write it under columns, or name it under report."));
      }
      add("# columns:", "#   revenue: quantity * unit_price");
    }
    List<String> report = new ArrayList<>();
    first(ValueType::isTime, "(?!.*(updated|modified)).*")
        .or(() -> first(ValueType::isTime, ".*"))
        .ifPresent(time -> report.add("time: " + quote(time)));
    units.ifPresent(name -> report.add("units: " + quote(name)));
    total.ifPresent(name -> report.add("revenue: " + quote(name)));
    add(
        "",
        "# The columns that kiosko report uses: time, units and revenue.",
        "report: {" + String.join(", ", report) + "}");
  }

  /** A number of each item, if there are items: the order's own would be a total. */
  private Optional<String> firstPerLine(String namePattern) {
    return columns.stream()
        .filter(column -> column.type().isNumber())
        .map(Field::name)
        .filter(name -> name.matches(namePattern) && (ofItems.isEmpty() || ofItems.contains(name)))
        .findFirst();
  }

  private Optional<String> first(Predicate<ValueType> type, String namePattern) {
    return columns.stream()
        .filter(column -> type.test(column.type()) && column.name().matches(namePattern))
        .map(Field::name)
        .findFirst();
  }

  private void add(String... more) {
    lines.addAll(List.of(more));
  }

  private static String inSql(String name) {
    return name.matches("[a-z_]\\w*") ? name : "`" + name + "`";
  }

  /** A JSON string is also a YAML one. */
  private static String quote(String text) {
    return text.matches("[\\w./][\\w./ *-]*\\w|\\w") ? text : TextNode.valueOf(text).toString();
  }
}
