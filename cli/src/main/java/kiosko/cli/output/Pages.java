package kiosko.cli.output;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import kiosko.cli.output.HtmlPage.Bars;
import kiosko.cli.output.HtmlPage.Section;
import kiosko.joinlab.Comparison;
import kiosko.simulator.runner.Outcome;
import kiosko.tables.report.Report;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/** The page of each command that has one. */
public final class Pages {
  private static final int MAX_BARS = 40;

  private Pages() {}

  /** {@code revenue} is the column that was summed in place of the pipeline's. */
  public static HtmlPage of(Report report, @Nullable String revenue, OutFolder out) {
    List<Report.Group> shown = ReportOutput.atMost(MAX_BARS, report).groups();
    Function<Report.Group, String> label = group -> String.join(", ", ReportOutput.labels(group));
    List<Bars> charts = new ArrayList<>();
    if (report.total().revenue() != null) {
      charts.add(
          Bars.of(
              requireNonNullElse(revenue, "Revenue"),
              shown,
              label,
              group -> ReportOutput.weight(group, report),
              group -> Figures.amount(group.revenue())));
    }
    charts.add(
        Bars.of("Orders", shown, label, Report.Group::orders, group -> grouped(group.orders())));
    List<Section> sections = new ArrayList<>();
    if (!report.by().isEmpty() && !shown.isEmpty()) {
      String part =
          shown.size() < report.groupCount()
              ? format(": the %,d largest of %,d", shown.size(), report.groupCount())
              : "";
      sections.add(Section.ofBars("By " + String.join(", ", report.by()) + part, charts));
    }
    sections.add(
        Section.ofTable("Figures", ReportOutput.cells(report), report.by().size(), List.of()));
    List<String> context = new ArrayList<>(report.notes());
    context.add(
        format(
            "From %s, at %s.",
            Figures.path(out), out.storage().time().instant().truncatedTo(ChronoUnit.SECONDS)));
    return new HtmlPage(
        "Report", counted(report.total().orders(), "enriched order"), "plain", context, sections);
  }

  public static HtmlPage of(Comparison comparison, List<String> projection) {
    List<Comparison.Run> runs = comparison.runs();
    Function<Comparison.Run, String> label =
        run -> run.strategy() + (runs.size() > 3 ? " (" + run.shufflePartitions() + ")" : "");
    List<Bars> costs =
        List.of(
            Bars.of(
                "Time",
                runs,
                label,
                run -> run.work().time().toMillis(),
                run -> Figures.time(run.work().time())),
            Bars.of(
                "Shuffled",
                runs,
                label,
                run -> run.work().shuffled(),
                run -> Figures.bytes(run.work().shuffled())));
    Map<String, ObjectNode> plans = new LinkedHashMap<>();
    for (Comparison.Run run : runs) {
      plans.putIfAbsent(
          run.strategy(),
          chart("plan", run.strategy()).set("plan", PlanTree.of(run.plan()).json()));
    }
    return new HtmlPage(
        "Broadcast against shuffle",
        ComparisonOutput.reconciliation(comparison),
        comparison.differing() == 0 ? "pass" : "fail",
        List.of(),
        List.of(
            Section.ofBars(ComparisonOutput.title(comparison), costs),
            Section.ofCharts(
                (comparison.streamed() ? "Plans of the last batch" : "Plans")
                    + ": broadcasts in green, shuffles in red",
                List.copyOf(plans.values()),
                List.of()),
            Section.ofTable("Spark's metrics", ComparisonOutput.cells(comparison), 1, List.of()),
            Section.ofCharts(ComparisonOutput.PROJECTION, List.of(), projection)));
  }

  public static HtmlPage of(SeedsOutput summary) {
    List<Section> sections =
        new ArrayList<>(
            List.of(Section.ofTable("Seeds", summary.cells(), 2, summary.explanation())));
    for (SeedsOutput.Run run : summary.runs()) {
      List<String> notes = new ArrayList<>(List.of(run.report().headline()));
      notes.addAll(run.report().ok() ? List.of() : run.report().explanation());
      notes.addAll(run.report().remarks());
      sections.add(
          Section.ofCharts(
                  "Seed " + run.seed(),
                  List.of(timeline(requireNonNull(run.report().run()))),
                  notes)
              .repeatedBy(run.repeat()));
    }
    return new HtmlPage(
        "Simulations",
        summary.headline(),
        summary.ok() ? "pass" : summary.count("fail") > 0 ? "fail" : "unsure",
        List.of(),
        sections);
  }

  private static ObjectNode timeline(Outcome outcome) {
    ObjectNode timeline =
        chart("timeline", "Each fault's bar runs until its recovery")
            .put("written", outcome.verdict().current() == null ? "written" : "versions written");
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
    List<List<String>> counts = new ArrayList<>(List.of(List.of("", "count")));
    VerdictOutput.counts(outcome.verdict())
        .forEach((name, count) -> counts.add(List.of(name, grouped(count))));
    return new HtmlPage(
        "Simulation",
        report.headline(),
        report.ok() ? "pass" : report.isInconclusive() ? "unsure" : "fail",
        report.explanation(),
        List.of(
            Section.ofCharts("Timeline", List.of(timeline(outcome)), List.of()),
            Section.ofTable("Faults", OutcomeOutput.cells(outcome), 3, List.of()),
            Section.ofTable("Counts", counts, 1, notes).repeatedBy(repeat)));
  }

  private static ObjectNode chart(String kind, String title) {
    return Json.object().put("kind", kind).put("title", title);
  }
}
