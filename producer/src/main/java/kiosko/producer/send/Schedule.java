package kiosko.producer.send;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import kiosko.producer.rate.RateProfile;
import org.jspecify.annotations.Nullable;

/** The clock of one producer process: how many of its orders are due, and whether time is up. */
final class Schedule {
  private static final double MAX_CATCH_UP_SECONDS = 3;

  private final @Nullable RateProfile rateProfile;
  private final double limitSeconds;
  private final Stopwatch running;
  private long skipped;

  Schedule(SendSettings settings, Stopwatch running) {
    this.running = running;
    Duration duration = settings.duration();
    this.rateProfile = settings.rateProfile();
    this.limitSeconds = duration == null ? Double.POSITIVE_INFINITY : duration.toNanos() / 1e9;
  }

  /** Short at a set rate, for latency; long at full speed, for throughput. */
  Duration transactionLength() {
    return Duration.ofMillis(rateProfile == null ? 1000 : 100);
  }

  boolean hasRate() {
    return rateProfile != null;
  }

  Duration elapsed() {
    return running.elapsed();
  }

  boolean isOver() {
    return seconds() >= limitSeconds;
  }

  /** Order k, counted from 0, is due when the profile reaches k, so the first is due at once. */
  long due() {
    return rateProfile == null ? Long.MAX_VALUE : (long) Math.ceil(rateProfile.dueBy(seconds()));
  }

  /** How many more may be sent now. It catches up after a short stall, not after an outage. */
  long allowance(long sent) {
    if (rateProfile == null) {
      return Long.MAX_VALUE;
    }
    double oldest = Math.max(0, seconds() - MAX_CATCH_UP_SECONDS);
    skipped = Math.max(skipped, (long) rateProfile.dueBy(oldest) - sent);
    return due() - skipped - sent;
  }

  /** The time since the start, up to the limit. */
  private double seconds() {
    return Math.min(running.elapsed(TimeUnit.NANOSECONDS) / 1e9, limitSeconds);
  }
}
