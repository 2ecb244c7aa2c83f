package kiosko.simulator.runner;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/**
 * A job that the {@link FaultRunner} can start, crash and check. Any method may throw {@link
 * RunHalted}.
 *
 * @param <R> the result of its final check
 */
public interface JobUnderTest<R> {
  /** Also starts it again after {@link #kill}. */
  void start();

  /** Returns once it is dead, with the means for the timeline, such as "kill -9". */
  String kill();

  /** Freezes it for at least this long. */
  void pause(Duration length);

  /** Deletes or damages the state of the killed job, and says which for the timeline. */
  String loseState(double variant) throws IOException;

  JobProgress progress();

  /** How often {@link #progress} is worth asking for. */
  Duration pollInterval();

  /** Present if it has exited by itself. */
  Optional<String> failure();

  /** The final check of its output. {@code halt} says why the run ended early, if it did. */
  R check(Timeline timeline, Optional<String> halt);

  /** Present if it may be slow to start or to recover, so that orders should wait for it. */
  default Optional<WriteTimeout> writeTimeout() {
    return Optional.empty();
  }

  /**
   * Waits for the moment at which this fault is most likely to expose a bug. Returns what the
   * timeline adds to a kill, such as ", just after a write".
   */
  String awaitMomentFor(PlannedFault planned);
}
