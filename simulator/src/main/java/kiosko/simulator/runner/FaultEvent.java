package kiosko.simulator.runner;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What became of a planned fault.
 *
 * @param firedAt from the start of the run; null if it never fired
 * @param recovery from its firing until the pipeline was at work again; null if it never was
 */
public record FaultEvent(
    Fault fault,
    String what,
    @Nullable Duration firedAt,
    long ordersSent,
    @Nullable Duration recovery) {
  static FaultEvent neverFired(PlannedFault planned) {
    return new FaultEvent(planned.fault(), "never fired", null, 0, null);
  }

  /** A line of progress. */
  String announcement() {
    return format(
        "%5.1f s  %s, at order %,d",
        requireNonNull(firedAt).toMillis() / 1000.0, fault.label(), ordersSent);
  }

  FaultEvent recoveredAt(Duration now) {
    return new FaultEvent(fault, what, firedAt, ordersSent, now.minus(requireNonNull(firedAt)));
  }
}
