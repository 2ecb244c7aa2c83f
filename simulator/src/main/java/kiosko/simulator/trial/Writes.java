package kiosko.simulator.trial;

import com.google.common.base.Stopwatch;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import kiosko.audit.foreign.JobOutput;
import kiosko.schemas.StopSignal;

/** Follows a job's output closely enough to tell when it writes. */
final class Writes {
  static final Duration TICK = Duration.ofMillis(3);

  private static final Duration LONGEST_GAP = Duration.ofSeconds(2);
  private static final Duration SAME_WRITE = Duration.ofMillis(50);

  private final JobOutput output;
  private final StopSignal stop;
  private long rows;

  Writes(JobOutput output, StopSignal stop) {
    this.output = output;
    this.stop = stop;
  }

  /** Whether there are rows that were not there at the last look. */
  @CanIgnoreReturnValue
  boolean look() {
    long before = rows;
    rows = output.rowsSeen();
    return rows > before;
  }

  long rows() {
    return rows;
  }

  /** What a stopped job had already sent is no sign of its recovery. */
  void letLand(Duration time) {
    for (Stopwatch waited = Stopwatch.createStarted();
        waited.elapsed().compareTo(time) < 0;
        stop.pause(TICK)) {
      look();
    }
  }

  /**
   * Called just after a write, it returns late in the gap before another, when a job holds the most
   * that it has not written. It learns the gap as it waits, and gives up on a job that writes all
   * the time.
   */
  void awaitLateInAGap(double variety) {
    Duration gap = LONGEST_GAP;
    Stopwatch waited = Stopwatch.createStarted();
    Stopwatch silence = Stopwatch.createStarted();
    while (silence.elapsed().toMillis() < gap.toMillis() * (0.6 + 0.3 * variety)
        && waited.elapsed().compareTo(LONGEST_GAP.multipliedBy(2)) < 0) {
      if (look()) {
        gap = silence.elapsed().compareTo(SAME_WRITE) > 0 ? silence.elapsed() : gap;
        silence.reset().start();
      }
      stop.pause(TICK);
    }
  }
}
