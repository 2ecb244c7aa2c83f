package kiosko.cli.output;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import kiosko.cli.demo.Demo;

/** A demo's verdict and report, and the commands to try next. */
public record DemoOutput(Demo.Settings settings, Demo.Result result) {
  private static final int MAX_GROUPS = 10;

  public ObjectNode json() {
    return VerdictOutput.json(result.verdict())
        .put("out", settings.out().location())
        .set("report", ReportOutput.json(result.report()));
  }

  /** In the default folder, the next commands find the tables from {@code pipeline}'s options. */
  public List<String> lines(boolean defaultDir, List<String> pipeline) {
    List<String> lines = new ArrayList<>(List.of(""));
    lines.addAll(VerdictOutput.lines(result.verdict()));
    lines.add("");
    lines.addAll(ReportOutput.table(ReportOutput.atMost(MAX_GROUPS, result.report())));
    lines.add("");
    if (result.sent().sentNow() == 0) {
      lines.add("These orders had all been sent before. --fresh starts again from nothing.");
    }
    String out = Figures.path(settings.out());
    List<String> tables = defaultDir ? pipeline : List.of("--out", out);
    List<String> broker = defaultDir ? List.of() : List.of("--dir", settings.dir().toString());
    List<String> report = new ArrayList<>(tables);
    List<String> by = result.report().by();
    if (!by.isEmpty()) {
      report.addAll(0, List.of("--by", by.get(by.size() - 1)));
    }
    lines.add(
        "The Delta tables "
            + (result.verdict().current() == null ? "" : "current, ")
            + "enriched and rejected are in "
            + out
            + ". Next:");
    lines.add("  " + ShellCommand.of("report", report));
    lines.add("  " + ShellCommand.of("broker", broker) + " &");
    lines.add("  " + ShellCommand.of("verify", tables));
    return lines;
  }
}
