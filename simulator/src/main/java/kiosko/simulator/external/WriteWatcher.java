package kiosko.simulator.external;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Duration;
import java.util.Optional;
import kiosko.simulator.output.JobOutput;
import kiosko.simulator.runner.RunContext;

/** Follows a job's output closely enough to tell when it writes. */
final class WriteWatcher {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(3);

  private static final Duration DEFAULT_GAP = Duration.ofSeconds(2);

  private static final Duration SAME_WRITE = Duration.ofMillis(50);

  private final JobOutput output;
  private final RunContext context;
  private final Stopwatch silence;
  private final Stopwatch sinceFirst;
  private Duration lastGap = Duration.ZERO;
  private long rows;

  WriteWatcher(JobOutput output, RunContext context) {
    this.output = output;
    this.context = context;
    this.silence = context.time().stopwatch();
    this.sinceFirst = context.time().stopwatch().reset();
  }

  /** Whether rows have appeared since the last poll. */
  @CanIgnoreReturnValue
  boolean poll() {
    long before = rows;
    rows = output.rowsSeen();
    if (rows > 0 && !sinceFirst.isRunning()) {
      sinceFirst.start();
    }
    if (rows > before) {
      lastGap = silence.elapsed().compareTo(SAME_WRITE) > 0 ? silence.elapsed() : lastGap;
      silence.reset().start();
    }
    return rows > before;
  }

  /** As {@link JobOutput#holdWrites}. */
  Optional<Runnable> hold() {
    return output.holdWrites();
  }

  long rows() {
    return rows;
  }

  Duration silentFor() {
    return silence.elapsed();
  }

  /** Zero until the first write. */
  Duration sinceFirst() {
    return sinceFirst.elapsed();
  }

  /**
   * Called just after a write, it returns shortly before the next, when the job has read the most
   * that it has not written. It learns the gap as it waits, and gives up on a job that writes all
   * the time.
   */
  void awaitLateInGap(double variant) {
    lastGap = Comparators.max(lastGap, DEFAULT_GAP);
    Duration maxWait = lastGap.plus(DEFAULT_GAP);
    double fraction = 0.6 + 0.3 * variant;
    Stopwatch waited = context.time().stopwatch();
    while (silence.elapsed().toMillis() < fraction * (double) lastGap.toMillis()
        && waited.elapsed().compareTo(maxWait) < 0) {
      context.sleep(POLL_INTERVAL);
      poll();
    }
  }
}
