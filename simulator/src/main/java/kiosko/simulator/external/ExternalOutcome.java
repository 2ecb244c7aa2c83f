package kiosko.simulator.external;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;
import static kiosko.core.failure.Setting.ABORTED;
import static kiosko.core.failure.Setting.FAULTS;
import static kiosko.core.failure.Setting.ORDERS;
import static kiosko.core.text.Text.format;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import kiosko.producer.generate.Dirt;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.output.RunHistory;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.FaultEvent;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.runner.Window;
import kiosko.simulator.verdict.Finding;

/**
 * How a simulation of a user's job went.
 *
 * @param causes of a failure, the most telling first
 * @param log all that the job printed
 * @param logTail the log's last lines if the run is inconclusive, since they often say why
 */
public record ExternalOutcome(
    Outcome run, OutputVerdict verdict, List<Cause> causes, Path log, List<String> logTail) {
  /** Why it failed and the usual cure; or else the windows that it came through. */
  public List<String> explanation() {
    List<String> lines = new ArrayList<>();
    causes.stream()
        .collect(groupingBy(Cause::flaw, LinkedHashMap::new, toList()))
        .forEach(
            (flaw, ofFlaw) -> {
              ofFlaw.forEach(cause -> lines.add(cause.sentence()));
              lines.add("  The usual cure: " + flaw.cure());
            });
    if (verdict.ok()) {
      lines.add("It lost and doubled nothing when it was:");
      run.windows().forEach(window -> lines.add("  " + window.description()));
    }
    return lines;
  }

  /** Adds to the audit's verdict what only the run knows: its faults, and what it left untried. */
  static OutputVerdict explain(
      OutputVerdict found,
      List<FaultEvent> events,
      RunHistory history,
      Dirt dirt,
      List<String> notAimedAt) {
    List<String> unchecked =
        new ArrayList<>(
            List.of(events.isEmpty() ? "any fault" : "other faults, or these at other moments"));
    unchecked.addAll(notAimedAt);
    if (found.audit().counts().malformed() + found.audit().counts().unmatched() == 0) {
      unchecked.add("malformed and unmatched records");
    }
    if (dirt.aborted() == 0) {
      unchecked.add(
          "whether the job reads aborted records, unless a kill left some: add " + ABORTED + " 1%");
    }
    if (events.stream()
        .anyMatch(event -> event.fault() == Fault.ZOMBIE && event.window() != Window.ZOMBIE)) {
      unchecked.add(
          "whether a zombie is fenced, since no second copy took over; the job's log says why");
    }
    List<Finding> examples =
        found.audit().examples().stream().map(it -> withNearestFault(it, events, history)).toList();
    OutputVerdict verdict = found.with(found.audit().withExamples(examples), unchecked);
    boolean hasMissed =
        events.stream().allMatch(event -> event.window() == null)
            || events.stream()
                .anyMatch(event -> event.fault() == Fault.KILL_JOB && event.window() == null);
    return verdict.ok() && hasMissed
        ? verdict.inconclusiveSince(
            format(
                "Nothing was lost or doubled, but the faults did not hit the job at its work. Give it other %s, or more %s.",
                FAULTS, ORDERS))
        : verdict;
  }

  private static Finding withNearestFault(
      Finding example, List<FaultEvent> events, RunHistory history) {
    int stretch = history.stretchOf(example.partition(), example.offset());
    if (example.kind() == Finding.Kind.WRONG
        || example.partition() < 0
        || stretch == history.stretches().size()) {
      return example;
    }
    FaultEvent event = events.get(stretch);
    return new Finding(
        example.kind(),
        example.partition(),
        example.offset(),
        example.order(),
        format(
            "%s; nearest fault: %s at order %,d",
            example.problem(), event.fault().label(), event.ordersSent()));
  }
}
