package kiosko.simulator.output;

import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.util.Optional;

/** Watches an output until it has settled, or has had all the time that it may take. */
final class SettleWatcher {
  private final JobOutput output;
  private final OutputAudit.SettleTimeouts patience;
  private final Stopwatch waited = Stopwatch.createStarted();
  private final Stopwatch quiet = Stopwatch.createStarted();
  private long rows;
  private boolean heldBack;

  SettleWatcher(JobOutput output, OutputAudit.SettleTimeouts patience) {
    this.output = output;
    this.patience = patience;
    this.rows = output.rowsSeen();
  }

  /** Takes a look. It may be false again after it was true. */
  boolean isOver() {
    long now = output.rowsSeen();
    boolean wasHeldBack = heldBack;
    heldBack = isQuiet() && output.isHeldBack();
    // The rows of a transaction that has just ended take a moment to show.
    if (now != rows || (wasHeldBack && !heldBack)) {
      rows = now;
      quiet.reset().start();
    }
    return doubt().isEmpty()
        || waited.elapsed().compareTo(patience.longest().plus(patience.quiet())) >= 0;
  }

  /** Why it had not settled at the last look. */
  Optional<String> doubt() {
    if (heldBack) {
      return Optional.of(
          format(
              "After %d s, an open transaction still holds the output back.",
              waited.elapsed().toSeconds()));
    }
    return isQuiet()
        ? Optional.empty()
        : Optional.of(
            format(
                "After %d s, the output is still growing. Raise --max-wait if the job needs more time, or pause its input.",
                waited.elapsed().toSeconds()));
  }

  private boolean isQuiet() {
    return quiet.elapsed().compareTo(patience.quiet()) >= 0;
  }
}
