package kiosko.simulator.runner;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import kiosko.simulator.verdict.Verdict;

/**
 * How a simulation went.
 *
 * @param problems what fails the run, apart from the audit's verdict
 */
public record Outcome(
    Duration took,
    List<FaultEvent> events,
    List<Sample> samples,
    Verdict verdict,
    List<String> problems) {
  /** The orders sent and the rows written by one moment of the run. */
  public record Sample(Duration at, long ordersSent, long rows) {}

  /** Those that its faults hit. */
  public List<Window> windows() {
    return events.stream()
        .flatMap(event -> Stream.ofNullable(event.window()))
        .distinct()
        .sorted()
        .toList();
  }

  public boolean ok() {
    return verdict.ok() && problems.isEmpty();
  }
}
