package kiosko.simulator.runner;

import static kiosko.core.failure.Setting.JOB_TIMEOUT;
import static kiosko.core.text.Text.format;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How long a job may write nothing to its output while it has orders to read. */
public record WriteTimeout(Duration length, String output) {
  /** Halts the run if the silence is too long. {@code after} is the fault that it began with. */
  public void enforce(Duration silence, long rows, @Nullable Fault after) {
    if (silence.compareTo(length) > 0) {
      throw new RunHalted(
          rows == 0
              ? format(
                  "The job never wrote to %s in %d s. If its log shows no error, check where it writes, or raise %s.",
                  output, length.toSeconds(), JOB_TIMEOUT)
              : format(
                  "The job stopped writing: nothing for %d s%s. Raise %s if it needs longer.",
                  length.toSeconds(), after == null ? "" : " after " + after.label(), JOB_TIMEOUT));
    }
  }
}
