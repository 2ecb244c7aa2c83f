package kiosko.cli.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.joinlab.Comparison;
import kiosko.joinlab.Comparison.Run;
import kiosko.joinlab.WorkMetrics;

/** What {@code compare} found, as text and as JSON. */
public final class ComparisonOutput {
  static final String PROJECTION = "Projection to a cluster: arithmetic, not a measurement";

  private ComparisonOutput() {}

  public static List<String> lines(Comparison comparison, List<String> projection) {
    TextTable table = new TextTable(column -> column > 0);
    cells(comparison).forEach(table::add);
    List<String> lines = new ArrayList<>(List.of(title(comparison), ""));
    lines.addAll(table.lines(""));
    lines.addAll(List.of("", reconciliation(comparison), "", PROJECTION));
    projection.forEach(line -> lines.add("  " + line));
    return lines;
  }

  static String title(Comparison comparison) {
    return format(
        "Revenue of %s, as a %s",
        counted(comparison.orders(), "order"), comparison.streamed() ? "stream" : "batch");
  }

  static String reconciliation(Comparison comparison) {
    String by = String.join(" and ", comparison.by());
    String rows = counted(comparison.groups(), "row");
    return format("By %s, the results have %s: %,d rows differ.", by, rows, comparison.differing());
  }

  /** A header, and then a row for each measure with a column for each run. */
  static List<List<String>> cells(Comparison comparison) {
    List<Run> runs = comparison.runs();
    return List.of(
        row("", runs, Run::strategy),
        row("shuffle partitions", runs, run -> grouped(run.shufflePartitions())),
        row("time", runs, run -> Figures.time(run.work().time())),
        row("shuffled", runs, run -> Figures.bytes(run.work().shuffled())),
        row("spilled", runs, run -> Figures.bytes(run.work().spilled())),
        row("stages run", runs, run -> grouped(run.work().stages())),
        row("largest task read", runs, run -> Figures.bytes(run.work().largestTaskBytes())),
        row("longest task", runs, run -> Figures.time(run.work().longestTask())));
  }

  private static List<String> row(String measure, List<Run> runs, Function<Run, String> cell) {
    return Stream.concat(Stream.of(measure), runs.stream().map(cell)).toList();
  }

  public static ObjectNode json(Comparison comparison, List<String> projection) {
    ObjectNode json =
        Json.object()
            .put("ok", comparison.differing() == 0)
            .put("streamed", comparison.streamed())
            .put("orders", comparison.orders())
            .put("rows", comparison.groups())
            .put("rows_differing", comparison.differing());
    ArrayNode runs = json.putArray("runs");
    for (Run run : comparison.runs()) {
      WorkMetrics work = run.work();
      runs.addObject()
          .put("strategy", run.strategy())
          .put("shuffle_partitions", run.shufflePartitions())
          .put("seconds", work.time().toMillis() / 1000.0)
          .put("shuffled_bytes", work.shuffled())
          .put("spilled_bytes", work.spilled())
          .put("stages", work.stages())
          .put("largest_task_bytes", work.largestTaskBytes())
          .put("longest_task_seconds", work.longestTask().toMillis() / 1000.0)
          .set("plan", PlanTree.of(run.plan()).json());
    }
    projection.forEach(json.putArray("projection")::add);
    return json;
  }
}
