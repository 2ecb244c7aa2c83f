package kiosko.simulator.runner;

import com.google.common.base.Stopwatch;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import kiosko.core.failure.RunFailedException;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;

/**
 * What the parts of one simulation share.
 *
 * @param folder an empty one, for all that the run writes
 * @param progress takes lines for the user
 */
public record RunContext(Path folder, Consumer<String> progress, StopSignal stop, Time time) {
  /** With a new folder inside {@code parent}. */
  public static RunContext inNewFolder(
      Path parent, Consumer<String> progress, StopSignal stop, Time time) throws IOException {
    Path folder = Files.createTempDirectory(Files.createDirectories(parent), "simulation-");
    return new RunContext(folder.toAbsolutePath(), progress, stop, time);
  }

  /** Sleeps, and fails the run if it is told to stop. */
  public void sleep(Duration duration) {
    stop.pause(duration);
    if (stop.isRaised()) {
      throw new RunFailedException("Stopped before the verdict.");
    }
  }

  /** Polls the condition every few milliseconds. False if it did not hold in time. */
  @CanIgnoreReturnValue
  public boolean await(Duration timeout, BooleanSupplier condition) {
    for (Stopwatch waited = time.stopwatch();
        !condition.getAsBoolean();
        sleep(Duration.ofMillis(3))) {
      if (waited.elapsed().compareTo(timeout) > 0) {
        return false;
      }
    }
    return true;
  }
}
