package kiosko.inputs.draft;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.TextNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** A commented pipeline file for some CSV files: a first guess, for the user to read and fix. */
public final class PipelineDraft {
  private final Path folder;
  private final CsvSettings settings;
  private final List<String> lines = new ArrayList<>();
  private final List<String> doubts = new ArrayList<>();
  private final Map<String, List<@Nullable String>> joinable = new LinkedHashMap<>();
  private final List<Field> columns = new ArrayList<>();

  /** {@code folder} is where the file will be written; its paths are relative to that. */
  public PipelineDraft(
      Path ordersFile, List<Path> dimensionFiles, Path folder, CsvSettings settings) {
    this.folder = folder.toAbsolutePath().normalize();
    this.settings = settings;
    Sample orders = new Sample(ordersFile, settings);
    writeOrders(orders);
    writeDimensions(dimensionFiles.stream().map(file -> new Sample(file, settings)).toList());
    writeRevenue();
  }

  public String text() {
    return String.join("\n", lines) + "\n";
  }

  /** What could not be guessed. */
  public List<String> doubts() {
    return doubts;
  }

  private void writeOrders(Sample orders) {
    String topic = orders.stem().replaceAll("[^a-z0-9_]", "");
    add(
        "# Drafted by kiosko init from the first rows of each file. Read it, then run kiosko check.",
        "# docs/pipeline.md explains every key.",
        "topic: " + (topic.isEmpty() ? "orders" : topic),
        "format: json  # or avro, or confluent",
        "timezone: UTC  # for times that name no zone, and for business days",
        "",
        "# A record without a field is malformed, unless the type ends in ?. Remove what you do not need.",
        "fields:");
    Map<String, String> names = new HashMap<>();
    orders.columns.forEach(column -> names.put(column.name(), keep(orders, column, "  ")));
    add(
        "",
        "# The fields that together identify an order. These tell the sampled rows apart: make sure that they always will.",
        KeyGuess.id(orders).stream()
            .map(name -> quote(requireNonNull(names.get(name))))
            .collect(joining(", ", "id: [", "]")));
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
    String name = column.name();
    while (joinable.containsKey(name) || LoadedPipeline.RESERVED.contains(name)) {
      name = file.stem() + "_" + name;
    }
    String type = column.type().toString().replace("(18,6)", "") + (column.nullable() ? "?" : "");
    String renamed = format("{type: %s, from: %s}", quote(type), quote(column.name()));
    add(indent + quote(name) + ": " + (name.equals(column.name()) ? type : renamed));
    joinable.put(name, file.values(column.name()));
    columns.add(Field.optional(name, column.type()));
    return name;
  }

  private void writeRevenue() {
    Optional<String> units = first(ValueType::isNumber, "quantity|qty|units|.*_(quantity|qty)");
    // Any other price may be a total or a cost, and would give a plausible but wrong revenue.
    Optional<String> price =
        first(ValueType::isNumber, "((unit|sale|selling|item)_?)?price|price_(each|per_unit)");
    add("", "# Derived columns, as Spark SQL.");
    if (units.isPresent() && price.isPresent() && !joinable.containsKey("revenue")) {
      add("columns:", "  revenue: " + quote(inSql(units.get()) + " * " + inSql(price.get())));
    } else {
      if (!joinable.containsKey("revenue")) {
        doubts.add(
            "Found no quantity and unit price to make a revenue of. Write it under columns, or name it under report.");
      }
      add("# columns:", "#   revenue: quantity * unit_price");
    }
    List<String> report = new ArrayList<>();
    first(ValueType::isTime, ".*").ifPresent(time -> report.add("time: " + quote(time)));
    units.ifPresent(name -> report.add("units: " + quote(name)));
    add(
        "",
        "# The columns that kiosko report uses: time, units and revenue.",
        "report: {" + String.join(", ", report) + "}");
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
