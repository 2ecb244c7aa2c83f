package kiosko.simulator.fault;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.SeedCheck;
import kiosko.simulator.verdict.Verdict;

/**
 * How a simulation went.
 *
 * @param samples the orders sent and the records committed, over time
 * @param problems what fails the run beyond the audit's own verdict
 */
public record Outcome(
    Duration took,
    List<FaultEvent> timeline,
    List<Sample> samples,
    Verdict verdict,
    List<String> problems) {
  /** One moment of the run. */
  public record Sample(Duration at, long ordersSent, long enriched) {}

  static Outcome of(
      Duration took,
      List<FaultEvent> timeline,
      List<Sample> samples,
      Verdict verdict,
      Optional<String> failure) {
    List<String> problems = new ArrayList<>(failure.stream().toList());
    for (FaultEvent event : timeline) {
      if (event.firedAt() == null) {
        problems.add(FaultEvent.neverFiredReason(event.fault()));
      } else if (event.recovery() == null) {
        problems.add(format("There was no recovery from %s.", event.fault().label()));
      }
    }
    if (verdict.ok()) {
      differenceFromSeed(verdict).ifPresent(problems::add);
    }
    return new Outcome(took, timeline, samples, verdict, problems);
  }

  public boolean ok() {
    return verdict.ok() && problems.isEmpty();
  }

  /**
   * Nobody else writes to the topic, so the seed decides every count, but for orders that a new
   * store matched.
   */
  private static Optional<String> differenceFromSeed(Verdict verdict) {
    SeedCheck seed = verdict.seed();
    if (seed == null) {
      return Optional.of("The topic could not be checked against its seed.");
    }
    Counts expected = seed.expected();
    Counts found = verdict.counts();
    if (seed.others() > 0) {
      return Optional.of(
          format(
              "The producer sent %s more than the seed gives.", counted(seed.others(), "record")));
    }
    boolean same =
        found.duplicate() == expected.duplicate()
            && found.malformed() == expected.malformed()
            && found.enriched() >= expected.enriched();
    return same
        ? Optional.empty()
        : Optional.of(format("The seed gives %s, and the tables hold %s.", expected, found));
  }
}
