package kiosko.cli.output;

import static java.util.Comparator.comparing;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.simulator.verdict.Verdict;

/** The verdicts of several seeds, for people and for programs. */
public record SeedsOutput(List<Run> runs) {
  /** {@code repeat} is the command that repeats it. */
  public record Run(long seed, VerdictReport report, String repeat) {}

  public boolean ok() {
    return runs.stream().allMatch(run -> run.report.ok());
  }

  public List<String> lines() {
    TextTable table = new TextTable(column -> column != 1);
    cells().forEach(table::add);
    List<String> lines = new ArrayList<>(table.lines("  "));
    Run shown = worst().orElse(runs.get(0));
    lines.addAll(List.of("", format("  With seed %d:", shown.seed)));
    shown.report.remarks().forEach(line -> lines.add("    " + line));
    lines.addAll(List.of("", headline()));
    explanation().forEach(line -> lines.add("  " + line));
    worst().ifPresent(run -> lines.add("Repeat it with: " + run.repeat));
    return lines;
  }

  public ObjectNode json() {
    ObjectNode json =
        Json.object()
            .put("ok", ok())
            .put("passed", count("pass"))
            .put("failed", count("fail"))
            .put("inconclusive", count("inconclusive"));
    ArrayNode each = json.putArray("runs");
    runs.forEach(run -> each.addObject().put("seed", run.seed).setAll(run.report.json()));
    return json;
  }

  String headline() {
    String seeds = counted(runs.size(), "seed");
    return ok()
        ? format("PASS: exactly once, with %s.", seeds)
        : format(
            "%s: of %s, %d passed, %d failed and %d had no verdict.",
            count("fail") > 0 ? "FAIL" : "INCONCLUSIVE",
            seeds,
            count("pass"),
            count("fail"),
            count("inconclusive"));
  }

  /** The header, and a row for each seed. */
  List<List<String>> cells() {
    List<List<String>> cells = new ArrayList<>();
    boolean passesOn = runs.stream().anyMatch(run -> passedOn(run) > 0);
    cells.add(List.of("seed", "verdict", "records", "lost", "doubled", "wrong", "passed on"));
    for (Run run : runs) {
      Verdict found = run.report.verdict();
      cells.add(
          List.of(
              Long.toString(run.seed),
              resultOf(run),
              grouped(found.records()),
              grouped(found.missing()),
              grouped(found.doubled()),
              grouped(found.wrong()),
              grouped(passedOn(run))));
    }
    return cells.stream().map(row -> passesOn ? row : row.subList(0, row.size() - 1)).toList();
  }

  /** Of the worst run; or, if all passed, the windows that any hit. */
  List<String> explanation() {
    return worst()
        .map(
            run ->
                Stream.concat(
                    Stream.of(format("Seed %d: %s", run.seed, run.report.headline())),
                    run.report.explanation().stream()))
        .orElseGet(() -> runs.stream().flatMap(run -> run.report.explanation().stream()).distinct())
        .toList();
  }

  /** The first that failed, or else the first with no verdict. */
  private Optional<Run> worst() {
    return runs.stream()
        .filter(run -> !run.report.ok())
        .min(comparing(run -> run.report.isInconclusive()));
  }

  long count(String result) {
    return runs.stream().map(SeedsOutput::resultOf).filter(result::equals).count();
  }

  private static String resultOf(Run run) {
    return run.report.ok() ? "pass" : run.report.isInconclusive() ? "inconclusive" : "fail";
  }

  private static long passedOn(Run run) {
    return run.report.external() == null ? 0 : run.report.external().resendsRepeated();
  }
}
