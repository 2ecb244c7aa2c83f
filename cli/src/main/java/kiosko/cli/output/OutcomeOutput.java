package kiosko.cli.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Range;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import kiosko.simulator.runner.FaultEvent;
import kiosko.simulator.runner.Outcome;
import org.jspecify.annotations.Nullable;

/** A simulation's outcome, for people and for programs. */
public final class OutcomeOutput {
  private OutcomeOutput() {}

  public static VerdictReport of(Outcome outcome, String repeat) {
    List<String> lines = new ArrayList<>(timeline(outcome));
    lines.addAll(VerdictOutput.details(outcome.verdict()));
    outcome.problems().forEach(problem -> lines.add("  " + problem));
    lines.addAll(List.of("", headline(outcome), "Repeat it with: " + repeat));
    return new VerdictReport(
        outcome.verdict(),
        null,
        outcome,
        headline(outcome),
        List.of(),
        lines,
        json(outcome, repeat));
  }

  static List<String> timeline(Outcome outcome) {
    TextTable timeline = new TextTable(column -> column == 0 || column == 3);
    cells(outcome).forEach(timeline::add);
    return outcome.events().isEmpty()
        ? List.of()
        : Stream.concat(timeline.lines("  ").stream(), Stream.of("")).toList();
  }

  /** The header, and a row for each fault. */
  static List<List<String>> cells(Outcome outcome) {
    List<List<String>> cells = new ArrayList<>(List.of(List.of("at", "fault", "", "recovered in")));
    for (FaultEvent event : outcome.events()) {
      String at = time(event.firedAt(), "");
      String recovery =
          (overlapsLater(event, outcome) ? "with later faults, " : "")
              + time(event.recovery(), "never");
      cells.add(List.of(at, event.fault().label(), event.what(), recovery));
    }
    return cells;
  }

  private static boolean overlapsLater(FaultEvent event, Outcome outcome) {
    if (event.firedAt() == null || event.recovery() == null) {
      return false;
    }
    Range<Duration> recovering =
        Range.openClosed(event.firedAt(), event.firedAt().plus(event.recovery()));
    return outcome.events().stream()
        .map(FaultEvent::firedAt)
        .anyMatch(at -> at != null && recovering.contains(at));
  }

  private static String headline(Outcome outcome) {
    if (outcome.ok()) {
      return format(
          "PASS: through %s, 0 lost, 0 doubled, 0 wrong.",
          counted(outcome.events().size(), "fault"));
    }
    return outcome.verdict().ok()
        ? "FAIL: " + outcome.problems().get(0) + " Nothing was lost, doubled or wrong."
        : VerdictLine.of(outcome.verdict());
  }

  static ObjectNode json(Outcome outcome, String repeat) {
    ObjectNode json =
        VerdictOutput.json(outcome.verdict())
            .put("ok", outcome.ok())
            .put("seconds", seconds(outcome.took()))
            .put("repeat", repeat);
    json.set("faults", faults(outcome));
    outcome.problems().forEach(json.putArray("problems")::add);
    return json;
  }

  static ArrayNode faults(Outcome outcome) {
    ArrayNode faults = Json.object().arrayNode();
    for (FaultEvent event : outcome.events()) {
      faults
          .addObject()
          .put("fault", event.fault().label())
          .put("fired", event.firedAt() != null)
          .put("what", event.what())
          .put("window", event.window() == null ? null : Json.name(event.window()))
          .put("at_seconds", seconds(event.firedAt()))
          .put("at_order", event.ordersSent())
          .put("recovery_seconds", seconds(event.recovery()));
    }
    return faults;
  }

  private static String time(@Nullable Duration duration, String otherwise) {
    return duration == null ? otherwise : format("%.1f s", duration.toMillis() / 1000.0);
  }

  private static @Nullable Double seconds(@Nullable Duration duration) {
    return duration == null ? null : duration.toMillis() / 1000.0;
  }
}
