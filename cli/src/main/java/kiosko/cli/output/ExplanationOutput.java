package kiosko.cli.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import kiosko.joinlab.Explanation;
import kiosko.joinlab.WorkMetrics;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.plan.PlanNode.Kind;

/** What {@code explain} found, as text and as JSON. */
public final class ExplanationOutput {
  private ExplanationOutput() {}

  public static List<String> lines(Explanation explanation) {
    long threshold = explanation.setup().threshold();
    List<String> lines = new ArrayList<>();
    lines.add(
        threshold < 0
            ? "Threshold: -1, so nothing is broadcast unasked"
            : format("Threshold: %s of estimated size, not rows", counted(threshold, "byte")));
    lines.addAll(sizes(explanation));
    lines.addAll(List.of("", "Strategy"));
    lines.addAll(strategies(explanation));
    if (explanation.wasReplanned()) {
      addPlan(
          lines, "Planned, before adaptive execution saw the real sizes", explanation.planned());
    }
    addPlan(lines, "Executed", explanation.executed());
    if (explanation.executed().all(Kind.JOIN).stream()
        .anyMatch(join -> join.operator().startsWith("Cartesian"))) {
      lines.add("  A Cartesian product scans each side once for each partition of the other.");
    }
    WorkMetrics work = explanation.work();
    lines.add(
        format(
            "  %,d rows before the joins and %,d after, in %s.",
            explanation.orders(), explanation.joinedRows(), Figures.time(work.time())));
    lines.add(
        format(
            "  %s, %s, %s shuffled.",
            counted(explanation.executed().all(Kind.BROADCAST).size(), "broadcast exchange"),
            counted(explanation.executed().all(Kind.SHUFFLE).size(), "shuffle"),
            Figures.bytes(work.shuffled())));
    lines.add(
        format(
            "  %s in the plan; Spark ran %d, with those that broadcast or sample.",
            counted(explanation.stagesInPlan(), "stage"), work.stages()));
    String title = "The streaming job, which asks for broadcasts and keeps unmatched orders";
    addPlan(lines, title, explanation.streaming());
    return lines;
  }

  public static ObjectNode json(Explanation explanation) {
    long threshold = explanation.setup().threshold();
    ObjectNode json = Json.object().put("threshold", threshold);
    ArrayNode sizes = json.putArray("dimensions");
    for (Explanation.Size size : explanation.sizes()) {
      sizes
          .addObject()
          .put("name", size.name())
          .put("rows", size.rows())
          .put("bytes_on_disk", size.onDisk())
          .put("estimated_bytes", size.estimate())
          .put("broadcast_bytes", size.broadcast())
          .put("memory_bytes", size.inMemory())
          .put("fits_times", size.headroom(threshold))
          .put("memory_warning", size.outgrows(threshold));
    }
    ArrayNode joins = json.putArray("joins");
    for (Explanation.Join join : explanation.joins()) {
      joins
          .addObject()
          .put("dimension", join.dimension())
          .put("unaided", join.unaided().label())
          .put("predicted", join.predicted().label())
          .put("reason", join.predicted().reason())
          .put("planned", join.planned())
          .put("actual", join.actual());
    }
    PlanNode plan = explanation.executed();
    json.put("rows_before", explanation.orders())
        .put("rows_after", explanation.joinedRows())
        .put("broadcast_exchanges", plan.all(Kind.BROADCAST).size())
        .put("shuffles", plan.all(Kind.SHUFFLE).size())
        .put("shuffled_bytes", explanation.work().shuffled())
        .put("stages_in_plan", explanation.stagesInPlan())
        .put("stages_run", explanation.work().stages());
    json.set("planned", PlanTree.of(explanation.planned()).json());
    json.set("executed", PlanTree.of(plan).json());
    return json.set("streaming", PlanTree.of(explanation.streaming()).json());
  }

  private static void addPlan(List<String> lines, String title, PlanNode plan) {
    lines.addAll(List.of("", title));
    lines.addAll(PlanTree.of(plan).lines());
  }

  private static List<String> sizes(Explanation explanation) {
    long threshold = explanation.setup().threshold();
    TextTable table =
        new TextTable(column -> column > 0)
            .add("", "rows", "on disk", "estimate", "broadcast", "fits");
    List<String> warnings = new ArrayList<>();
    for (Explanation.Size size : explanation.sizes()) {
      table.add(
          size.name(),
          grouped(size.rows()),
          Figures.bytes(size.onDisk()),
          Figures.bytes(size.estimate()),
          Figures.bytes(size.broadcast()),
          size.estimate() > threshold ? "no" : counted(size.headroom(threshold), "time"));
      if (size.outgrows(threshold)) {
        warnings.add(
            format(
                "  Warning: %s passes on its estimate, but takes %s of memory on the driver and on every executor.",
                size.name(), Figures.bytes(size.inMemory())));
      }
    }
    return Stream.concat(table.lines("  ").stream(), warnings.stream()).toList();
  }

  private static List<String> strategies(Explanation explanation) {
    TextTable table = new TextTable(column -> false);
    for (Explanation.Join join : explanation.joins()) {
      table
          .add(join.dimension(), "predicted", join.unaided().label())
          .add("", "because", join.unaided().reason());
      if (join.hinted() != null) {
        table.add("", "with hint", join.hinted().label());
      }
      table.add("", "actual", join.actual());
    }
    return table.lines("  ");
  }
}
