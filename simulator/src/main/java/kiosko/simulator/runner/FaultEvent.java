package kiosko.simulator.runner;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.time.Duration;
import kiosko.core.kafka.Offsets;
import org.jspecify.annotations.Nullable;

/**
 * What became of a planned fault.
 *
 * @param window the one that it hit, if any
 * @param firedAt from the start of the run; null if it never fired
 * @param recovery from its firing until the pipeline was at work again; null if it never was
 * @param inputAtRecovery the input's end offsets by then
 */
public record FaultEvent(
    Fault fault,
    String what,
    @Nullable Window window,
    @Nullable Duration firedAt,
    long ordersSent,
    @Nullable Duration recovery,
    @Nullable Offsets inputAtRecovery) {
  static FaultEvent neverFired(PlannedFault planned) {
    return new FaultEvent(planned.fault(), "never fired", null, null, 0, null, null);
  }

  /** A line of progress. */
  String announcement() {
    return format(
        "%5.1f s  %s, at order %,d",
        requireNonNull(firedAt).toMillis() / 1000.0, fault.label(), ordersSent);
  }

  FaultEvent recoveredAt(Duration now, Offsets input) {
    return new FaultEvent(
        fault, what, window, firedAt, ordersSent, now.minus(requireNonNull(firedAt)), input);
  }
}
