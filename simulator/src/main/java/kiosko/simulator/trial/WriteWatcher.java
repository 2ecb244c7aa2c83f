package kiosko.simulator.trial;

import com.google.common.base.Stopwatch;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import kiosko.core.time.StopSignal;
import kiosko.simulator.output.JobOutput;

/** Follows a job's output closely enough to tell when it writes. */
final class WriteWatcher {
  static final Duration TICK = Duration.ofMillis(3);

  private static final Duration DEFAULT_GAP = Duration.ofSeconds(2);
  private static final Duration MAX_STRAGGLE = Duration.ofSeconds(15);
  private static final Duration SAME_WRITE = Duration.ofMillis(50);

  private final JobOutput output;
  private final StopSignal stop;
  private final Stopwatch silence = Stopwatch.createStarted();
  private Duration lastGap = Duration.ZERO;
  private long rows;

  WriteWatcher(JobOutput output, StopSignal stop) {
    this.output = output;
    this.stop = stop;
  }

  /** Whether there are rows that were not there at the last look. */
  @CanIgnoreReturnValue
  boolean look() {
    long before = rows;
    rows = output.rowsSeen();
    if (rows > before) {
      lastGap = silence.elapsed().compareTo(SAME_WRITE) > 0 ? silence.elapsed() : lastGap;
      silence.reset().start();
    }
    return rows > before;
  }

  long rows() {
    return rows;
  }

  /** The time between the last two writes. */
  Duration lastGap() {
    return lastGap;
  }

  /** What a stopped job had already sent is no sign of its recovery. False if rows keep coming. */
  @CanIgnoreReturnValue
  boolean awaitSilence(Duration length) {
    Stopwatch waited = Stopwatch.createStarted();
    for (;
        waited.elapsed().compareTo(length) < 0 || silence.elapsed().compareTo(length) < 0;
        stop.pause(TICK)) {
      if (look() && waited.elapsed().compareTo(MAX_STRAGGLE) > 0) {
        return false;
      }
    }
    return true;
  }

  /**
   * Called just after a write, it returns late in the gap before another, when a job holds the most
   * that it has not written. It learns the gap as it waits, and gives up on a job that writes all
   * the time.
   */
  void awaitLateInAGap(double variety, Runnable meanwhile) {
    lastGap = Collections.max(List.of(lastGap, DEFAULT_GAP));
    Duration longest = lastGap.plus(DEFAULT_GAP);
    double late = 0.6 + 0.3 * variety;
    Stopwatch waited = Stopwatch.createStarted();
    while (silence.elapsed().toMillis() < late * (double) lastGap.toMillis()
        && waited.elapsed().compareTo(longest) < 0
        && !stop.isRaised()) {
      meanwhile.run();
      stop.pause(TICK);
      look();
    }
  }
}
