package kiosko.cli.output;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import kiosko.cli.output.HtmlPage.Section;
import kiosko.core.text.Text;
import kiosko.joinlab.Comparison;
import kiosko.simulator.runner.Outcome;
import kiosko.tables.report.Report;

/** The page of each command that has one. */
public final class Pages {
  private static final int MAX_BARS = 40;

  private Pages() {}

  public static HtmlPage of(Report report) {
    List<Report.Group> shown = report.groups().stream().limit(MAX_BARS).toList();
    Function<Report.Group, String> label = group -> String.join(", ", ReportOutput.labels(group));
    List<ObjectNode> charts = new ArrayList<>();
    if (report.total().revenue() != null) {
      charts.add(bars("Revenue", shown, label, ReportOutput::weight));
    }
    charts.add(bars("Orders", shown, label, group -> (double) group.orders()));
    String by = report.by().isEmpty() ? "In all" : "By " + String.join(", ", report.by());
    String heading = shown.size() < report.groups().size() ? by + ": the first " + MAX_BARS : by;
    Section figures =
        Section.ofTable("Figures", ReportOutput.cells(report), report.by().size(), report.notes());
    String headline = counted(report.total().orders(), "enriched order");
    return new HtmlPage(
        "Report", headline, "plain", List.of(Section.ofCharts(heading, charts), figures));
  }

  public static HtmlPage of(Comparison comparison, List<String> projection) {
    List<Comparison.Run> runs = comparison.runs();
    Function<Comparison.Run, String> label =
        run -> run.strategy() + (runs.size() > 3 ? " (" + run.shufflePartitions() + ")" : "");
    List<ObjectNode> costs =
        List.of(
            bars("Seconds", runs, label, run -> run.work().time().toMillis() / 1000.0),
            bars("MB shuffled", runs, label, run -> run.work().shuffled() / 1e6));
    List<ObjectNode> plans = new ArrayList<>();
    for (Comparison.Run run : Iterables.limit(runs, 2)) {
      plans.add(chart("plan", run.strategy()).set("plan", PlanTree.of(run.plan()).json()));
    }
    return new HtmlPage(
        "Broadcast against shuffle",
        ComparisonOutput.reconciliation(comparison),
        comparison.differing() == 0 ? "pass" : "fail",
        List.of(
            Section.ofCharts(ComparisonOutput.title(comparison), costs),
            Section.ofCharts("Plans: broadcasts in green, shuffles in red", plans),
            Section.ofTable("Spark's metrics", ComparisonOutput.cells(comparison), 1, List.of()),
            new Section(ComparisonOutput.PROJECTION, List.of(), null, projection)));
  }

  public static HtmlPage of(SeedsOutput summary) {
    List<Section> sections =
        new ArrayList<>(
            List.of(Section.ofTable("Seeds", summary.cells(), 2, summary.explanation())));
    for (SeedsOutput.Run run : summary.runs()) {
      List<String> notes = new ArrayList<>(List.of(run.report().headline()));
      notes.addAll(run.report().explanation());
      notes.addAll(run.report().remarks());
      notes.add("Repeat it with: " + run.repeat());
      sections.add(
          new Section(
              "Seed " + run.seed(),
              List.of(Json.print(timeline(requireNonNull(run.report().run())))),
              null,
              notes));
    }
    return new HtmlPage(
        "Simulations", summary.headline(), summary.ok() ? "pass" : "fail", sections);
  }

  private static ObjectNode timeline(Outcome outcome) {
    ObjectNode timeline =
        chart(
            "timeline",
            (outcome.verdict().current() == null
                    ? "Orders sent and enriched"
                    : "Orders sent, and their versions enriched (about two each)")
                + "; a band runs from a fault to its recovery");
    ArrayNode samples = timeline.putArray("samples");
    for (Outcome.Sample it : outcome.samples()) {
      samples.addArray().add(it.at().toMillis() / 1000.0).add(it.ordersSent()).add(it.rows());
    }
    return timeline.set("faults", OutcomeOutput.faults(outcome));
  }

  public static HtmlPage of(VerdictReport report, String repeat) {
    Outcome outcome = requireNonNull(report.run());
    List<String> notes = new ArrayList<>(report.remarks());
    notes.addAll(outcome.problems());
    notes.add("Repeat it with: " + repeat);
    List<List<String>> counts = new ArrayList<>(List.of(List.of("", "count")));
    VerdictOutput.counts(outcome.verdict())
        .forEach((name, count) -> counts.add(List.of(name, grouped(count))));
    return new HtmlPage(
        "Simulation",
        report.headline(),
        report.ok() ? "pass" : "fail",
        List.of(
            new Section(
                "Timeline", List.of(Json.print(timeline(outcome))), null, report.explanation()),
            Section.ofTable("Faults", OutcomeOutput.cells(outcome), 3, List.of()),
            Section.ofTable("Counts", counts, 1, notes)));
  }

  private static <T> ObjectNode bars(
      String title, List<T> items, Function<T, String> label, Function<T, Double> value) {
    ObjectNode chart = chart("bars", title);
    items.stream().map(label).map(Text::oneLine).forEach(chart.putArray("labels")::add);
    items.stream().map(value).forEach(chart.putArray("values")::add);
    return chart;
  }

  private static ObjectNode chart(String kind, String title) {
    return Json.object().put("kind", kind).put("title", title);
  }
}
