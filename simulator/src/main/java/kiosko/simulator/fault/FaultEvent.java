package kiosko.simulator.fault;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What became of a planned fault.
 *
 * @param firedAt from the producer's start; null if it never fired
 * @param recovery from its firing until the pipeline was at work again; null if it never was
 */
public record FaultEvent(
    Fault fault,
    String what,
    @Nullable Duration firedAt,
    long ordersSent,
    @Nullable Duration recovery) {
  public static FaultEvent neverFired(Fault fault) {
    return new FaultEvent(fault, "never fired", null, 0, null);
  }

  /** Why a run proves nothing of a fault that never fired. */
  public static String neverFiredReason(Fault fault) {
    return format(
        "The fault %s never fired: the orders ended first. Send more, or lower --rate.",
        fault.label());
  }

  /** A line of progress. */
  public String announcement() {
    return format(
        "%5.1f s  %s, at order %,d",
        requireNonNull(firedAt).toMillis() / 1000.0, fault.label(), ordersSent);
  }

  public FaultEvent recoveredAt(Duration now) {
    return new FaultEvent(fault, what, firedAt, ordersSent, now.minus(requireNonNull(firedAt)));
  }
}
