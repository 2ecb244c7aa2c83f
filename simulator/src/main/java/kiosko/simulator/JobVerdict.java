package kiosko.simulator;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;

import com.google.common.collect.Streams;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.text.Text;
import kiosko.simulator.external.Cause;
import kiosko.simulator.external.ExternalOutcome;
import kiosko.simulator.output.Guarantee;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.runner.Window;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;

/**
 * What a {@link Simulation} found.
 *
 * @param guarantee the one that the job's output shows
 * @param lost orders that are not in the output; with items, rows
 * @param doubled extra copies that the job made
 * @param wrong rows with a wrong value, or with no committed order behind them
 * @param causes why it failed, the most telling first; none if it passed or is inconclusive
 * @param windows those that the faults hit
 * @param report all of this for people, with examples and the place of the job's log
 */
public record JobVerdict(
    Guarantee guarantee,
    long lost,
    long doubled,
    long wrong,
    List<Cause> causes,
    List<Window> windows,
    String report) {
  static JobVerdict of(ExternalOutcome outcome, long seed) {
    OutputVerdict verdict = outcome.verdict();
    Verdict found = verdict.audit();
    String report =
        Streams.concat(
                Stream.of(verdict.headline()),
                outcome.explanation().stream(),
                found.examples().stream().map(Finding::toString),
                found.notes().stream(),
                verdict.scope().stream(),
                outcome.logTail().stream(),
                Stream.of(
                    format(
                        "The job's own output is in %s. Repeat the run with seed(%d).",
                        outcome.log(), seed)))
            .map(Text::oneLine)
            .collect(joining("\n"));
    return new JobVerdict(
        verdict.guarantee(),
        found.missing(),
        found.doubled(),
        found.wrong(),
        outcome.causes(),
        outcome.run().windows(),
        report);
  }

  /** Throws an {@link AssertionError} with the {@link #report}, unless the job was exactly-once. */
  public void assertExactlyOnce() {
    if (guarantee != Guarantee.EXACTLY_ONCE) {
      throw new AssertionError(report);
    }
  }

  @Override
  public String toString() {
    return report;
  }
}
