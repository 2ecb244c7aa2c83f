package kiosko.producer.send;

import java.time.Duration;
import kiosko.producer.pace.Pace;
import org.jspecify.annotations.Nullable;

/** The clock of one producer process: how many of its orders are due, and whether time is up. */
final class Schedule {
  private final @Nullable Pace pace;
  private final double limitSeconds;
  private final long startNanos = System.nanoTime();

  Schedule(SendSettings settings) {
    Duration duration = settings.duration();
    this.pace = settings.pace();
    this.limitSeconds = duration == null ? Double.POSITIVE_INFINITY : duration.toNanos() / 1e9;
  }

  /** Paced orders should be seen soon; unpaced ones should not wait on commits. */
  Duration transactionLength() {
    return Duration.ofMillis(pace == null ? 1000 : 100);
  }

  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - startNanos);
  }

  boolean isOver() {
    return seconds() >= limitSeconds;
  }

  /** Order number k is due at the moment that the pace reaches k, so the first is due at once. */
  long due() {
    return pace == null
        ? Long.MAX_VALUE
        : (long) Math.ceil(pace.dueBy(Math.min(seconds(), limitSeconds)));
  }

  private double seconds() {
    return (System.nanoTime() - startNanos) / 1e9;
  }
}
