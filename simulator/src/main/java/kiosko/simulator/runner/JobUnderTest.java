package kiosko.simulator.runner;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import kiosko.simulator.process.JobProcess;

/**
 * A job that the {@link FaultRunner} can start, crash and check. Any method may throw {@link
 * RunHalted}.
 *
 * @param <R> the result of its final check
 */
public interface JobUnderTest<R> {
  /** Also starts it again after a kill. */
  void start();

  JobProcess process();

  /** Deletes or damages the state of the killed job, and says which for the timeline. */
  String loseState(double variant) throws IOException;

  JobProgress progress();

  /** How often {@link #progress} is worth asking for. */
  Duration pollInterval();

  /** The final check of its output. {@code halt} says why the run ended early, if it did. */
  R check(Timeline timeline, Optional<String> halt);

  /** Present if it may be slow to start or to recover, so that orders should wait for it. */
  default Optional<WriteTimeout> writeTimeout() {
    return Optional.empty();
  }

  /** Waits for the moment at which this fault is most likely to expose a bug. */
  Moment awaitMomentFor(PlannedFault planned, Timeline timeline);

  /** How often the fault is to fire, where its moment can only be guessed. */
  default int triesOf(Fault fault) {
    return 1;
  }

  /**
   * Whether it may exit during this fault, as a job does that leaves recovery to its supervisor.
   */
  default boolean mayExitAt(Fault fault) {
    return false;
  }
}
