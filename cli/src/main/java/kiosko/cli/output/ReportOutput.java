package kiosko.cli.output;

import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.tables.report.Report;
import kiosko.tables.report.Report.Group;
import org.jspecify.annotations.Nullable;

/** A report as a table with bars, as CSV and as JSON. */
public final class ReportOutput {
  private static final int LINE_WIDTH = 79;
  private static final int MIN_BAR = 5;
  private static final int MAX_BAR = 30;
  private static final int MAX_CELL_WIDTH = 40;

  private ReportOutput() {}

  /** The bars take the room that the figures leave. */
  public static List<String> table(Report report) {
    int used = table(report, 0).stream().mapToInt(String::length).max().orElse(0);
    return table(report, Math.max(MIN_BAR, Math.min(MAX_BAR, LINE_WIDTH - 2 - used)));
  }

  private static List<String> table(Report report, int barWidth) {
    int keys = report.by().size();
    TextTable table = new TextTable(column -> column >= keys && column < keys + 3);
    double largest =
        report.groups().stream().mapToDouble(group -> weight(group, report)).max().orElse(0);
    List<List<String>> cells = cells(report);
    for (int row = 0; row < cells.size(); row++) {
      boolean isGroup = row > 0 && row < cells.size() - 1;
      String bar =
          row == 0 && barWidth > 0 && keys > 0 && report.total().revenue() == null
              ? "(by orders)"
              : Figures.bar(
                  isGroup ? weight(report.groups().get(row - 1), report) / largest : 0, barWidth);
      Stream<String> cut = cells.get(row).stream().map(cell -> TextTable.fit(cell, MAX_CELL_WIDTH));
      table.add(Stream.concat(cut, Stream.of(bar)).toList());
    }
    return table.lines("");
  }

  /** The header, a row for each group, and the total. */
  static List<List<String>> cells(Report report) {
    int keys = report.by().size();
    List<List<String>> cells = new ArrayList<>(List.of(header(report).toList()));
    if (keys > 0) {
      report.groups().forEach(group -> cells.add(row(labels(group).stream(), group)));
    }
    boolean topOnly = report.groups().size() < report.groupCount();
    String total = topOnly ? "all " + grouped(report.groupCount()) : "total";
    cells.add(row(IntStream.range(0, keys).mapToObj(i -> i == 0 ? total : ""), report.total()));
    return cells;
  }

  static List<String> labels(Group group) {
    return group.keys().stream().map(key -> key == null ? "(none)" : Figures.text(key)).toList();
  }

  public static void writeCsv(Report report, Writer out) throws IOException {
    CsvOutput csv = new CsvOutput(out);
    csv.write(header(report).toList());
    for (Group group : report.groups()) {
      List<@Nullable Object> cells = new ArrayList<>(group.keys());
      Stream.of(BigDecimal.valueOf(group.orders()), group.units(), group.revenue())
          .forEach(figure -> cells.add(figure == null ? null : new CsvOutput.Figure(figure)));
      csv.write(cells);
    }
    csv.flush();
  }

  public static ObjectNode json(Report report) {
    ObjectNode json = Json.object();
    report.by().forEach(json.putArray("by")::add);
    ArrayNode rows = json.putArray("rows");
    for (Group group : report.groups()) {
      ObjectNode row = rows.addObject();
      IntStream.range(0, report.by().size())
          .forEach(i -> row.set(report.by().get(i), Json.value(group.keys().get(i))));
      putFigures(row, group);
    }
    putFigures(json.put("groups", report.groupCount()).putObject("total"), report.total());
    report.notes().forEach(note -> json.withArrayProperty("notes").add(note));
    return json;
  }

  /** With only its largest groups, if it has more than that many. */
  static Report atMost(int groups, Report report) {
    return report.groups().size() <= groups
        ? report
        : new Report(
            report.by(),
            report.groups().stream()
                .sorted(comparingDouble(group -> -weight(group, report)))
                .limit(groups)
                .toList(),
            report.groupCount(),
            report.total(),
            report.notes());
  }

  /** What a group's bar shows: its revenue, or its orders if the report has no revenue. */
  static double weight(Group group, Report report) {
    return report.total().revenue() == null
        ? group.orders()
        : requireNonNullElse(group.revenue(), BigDecimal.ZERO).doubleValue();
  }

  private static Stream<String> header(Report report) {
    return Stream.concat(report.by().stream(), Stream.of("orders", "units", "revenue"));
  }

  private static List<String> row(Stream<String> labels, Group group) {
    Stream<String> sums = Stream.of(group.units(), group.revenue()).map(Figures::amount);
    return Streams.concat(labels, Stream.of(grouped(group.orders())), sums).toList();
  }

  private static void putFigures(ObjectNode json, Group group) {
    json.put("orders", group.orders()).put("units", group.units()).put("revenue", group.revenue());
  }
}
