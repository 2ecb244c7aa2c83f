package kiosko.simulator.output;

import static kiosko.core.failure.Setting.MAX_WAIT;
import static kiosko.core.text.Text.format;
import static kiosko.simulator.output.InconclusiveReasons.reason;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.Optional;
import kiosko.core.time.Time;

/** Watches an output until it stops growing, or the wait for that times out. */
final class SettleWatcher {
  private final JobOutput output;
  private final OutputAudit.SettleTimeouts timeouts;
  private final Stopwatch waited;
  private final Stopwatch quiet;
  private long rows;
  private boolean heldBack;

  SettleWatcher(JobOutput output, OutputAudit.SettleTimeouts timeouts, Time time) {
    this.output = output;
    this.timeouts = timeouts;
    this.waited = time.stopwatch();
    this.quiet = time.stopwatch();
    this.rows = output.rowsSeen();
  }

  /** Polls the output: true if it has settled, which a later write resets, or the time is up. */
  boolean isWaitOver() {
    long now = output.rowsSeen();
    boolean wasHeldBack = heldBack;
    heldBack = isQuiet() && output.isHeldBack();
    // The rows of a transaction that has just ended take a moment to show.
    if (now != rows || (wasHeldBack && !heldBack)) {
      rows = now;
      quiet.reset().start();
    }
    return whyUnsettled().isEmpty()
        || waited.elapsed().compareTo(timeouts.maxWait().plus(timeouts.quiet())) >= 0;
  }

  /** Empty if the output had settled at the last poll. */
  Optional<String> whyUnsettled() {
    String after = format("After %d s, ", waited.elapsed().toSeconds());
    if (heldBack) {
      return Optional.of(after + "an open transaction still holds the output back.");
    }
    return isQuiet()
        ? Optional.empty()
        : reason(
            "%sthe output is still growing. Raise %s if the job needs more time, or pause its input.",
            after, MAX_WAIT);
  }

  /** How long the output had not grown at the last poll. */
  Duration quietFor() {
    return quiet.elapsed();
  }

  private boolean isQuiet() {
    return quiet.elapsed().compareTo(timeouts.quiet()) >= 0;
  }
}
