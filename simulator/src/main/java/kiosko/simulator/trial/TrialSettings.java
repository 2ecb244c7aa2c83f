package kiosko.simulator.trial;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.simulator.fault.Fault;
import kiosko.simulator.fault.PlannedFault;
import kiosko.simulator.fault.Simulation;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import org.jspecify.annotations.Nullable;

/**
 * A simulation of someone else's job.
 *
 * @param run the orders and the faults; see {@link #injectionsOf}
 * @param killCommand for a job that runs elsewhere
 * @param timeout how long the job may write nothing while it has orders to read
 */
public record TrialSettings(
    Simulation.Settings run,
    String command,
    @Nullable String killCommand,
    OutputSpec output,
    Duration timeout,
    OutputAudit.SettleTimeouts patience) {

  /** The fewest orders that leave some for each step of a fault. */
  private static final int ORDERS_FOR_EACH_FAULT = 100;

  public TrialSettings {
    List<Fault> faults = run.faults().stream().map(PlannedFault::fault).toList();
    if (faults.contains(Fault.CHANGE_DIMENSIONS)) {
      throw new RefusedException(
          "change-dimensions is for Kiosko's own job: of another's output, only the ids are checked.");
    }
    if (killCommand != null && faults.contains(Fault.PAUSE_JOB)) {
      throw new RefusedException(
          "pause-job cannot reach a job that runs elsewhere. Leave it out of --faults, or leave out --job-kill.");
    }
    if (run.orders() < ORDERS_FOR_EACH_FAULT * (faults.size() + 1L)) {
      throw new RefusedException(
          "These faults need at least %,d --orders.", ORDERS_FOR_EACH_FAULT * (faults.size() + 1L));
    }
  }

  /**
   * A kill just after a write finds a job that saves its position later, and one between two writes
   * finds a job that saves it earlier. So each {@code kill-job} strikes twice.
   */
  public static List<Fault> injectionsOf(List<Fault> faults) {
    return faults.stream()
        .flatMap(fault -> Collections.nCopies(fault == Fault.KILL_JOB ? 2 : 1, fault).stream())
        .toList();
  }

  /** Those that can strike such a job. */
  public static List<Fault> allFaults(boolean runsElsewhere) {
    return Stream.of(Fault.values())
        .filter(
            fault ->
                fault != Fault.CHANGE_DIMENSIONS && !(runsElsewhere && fault == Fault.PAUSE_JOB))
        .toList();
  }
}
