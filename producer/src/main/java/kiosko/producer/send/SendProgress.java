package kiosko.producer.send;

import java.time.Duration;
import java.util.OptionalDouble;

/**
 * What a producer has committed.
 *
 * @param sent the run's orders, including those of earlier processes
 * @param sentBefore those of earlier processes
 * @param due the orders due from this process by now; with no rate set, those that it sent
 */
public record SendProgress(long sent, long sentBefore, long total, Duration elapsed, long due) {
  private static final double TOLERANCE = 0.02;

  public long sentNow() {
    return sent - sentBefore;
  }

  public double rate() {
    return elapsed.isZero() ? 0 : sentNow() * 1e9 / elapsed.toNanos();
  }

  /** The share by which the rate was missed, if that is more than 2%. */
  public OptionalDouble shortfall() {
    double missed = due - sentNow() <= 1 ? 0 : 1 - (double) sentNow() / due;
    return missed > TOLERANCE ? OptionalDouble.of(missed) : OptionalDouble.empty();
  }
}
