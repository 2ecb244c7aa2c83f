package kiosko.producer.send;

import java.time.Duration;
import java.util.function.LongSupplier;
import kiosko.producer.rate.RateProfile;
import org.jspecify.annotations.Nullable;

/** The clock of one producer process: how many of its orders are due, and whether time is up. */
final class Schedule {
  private static final double MADE_UP_SECONDS = 3;

  private final @Nullable RateProfile rateProfile;
  private final double limitSeconds;
  private final LongSupplier nanoTime;
  private final long startNanos;
  private long forgone;

  Schedule(SendSettings settings, LongSupplier nanoTime) {
    this.nanoTime = nanoTime;
    this.startNanos = nanoTime.getAsLong();
    Duration duration = settings.duration();
    this.rateProfile = settings.rateProfile();
    this.limitSeconds = duration == null ? Double.POSITIVE_INFINITY : duration.toNanos() / 1e9;
  }

  /** Paced orders should be seen soon; unpaced ones should not wait on commits. */
  Duration transactionLength() {
    return Duration.ofMillis(rateProfile == null ? 1000 : 100);
  }

  Duration elapsed() {
    return Duration.ofNanos(nanoTime.getAsLong() - startNanos);
  }

  boolean isOver() {
    return seconds() >= limitSeconds;
  }

  /** Order number k is due at the moment that the pace reaches k, so the first is due at once. */
  long due() {
    return rateProfile == null
        ? Long.MAX_VALUE
        : (long) Math.ceil(rateProfile.dueBy(Math.min(seconds(), limitSeconds)));
  }

  /**
   * How many more may be sent now. A short stall is made up for; an outage is not followed by a
   * flood.
   */
  long allowance(long sent) {
    if (rateProfile == null) {
      return Long.MAX_VALUE;
    }
    double now = Math.min(seconds(), limitSeconds);
    forgone =
        Math.max(forgone, (long) rateProfile.dueBy(Math.max(0, now - MADE_UP_SECONDS)) - sent);
    return due() - forgone - sent;
  }

  private double seconds() {
    return (nanoTime.getAsLong() - startNanos) / 1e9;
  }
}
