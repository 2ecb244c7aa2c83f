package kiosko.simulator.external;

import static kiosko.core.failure.Setting.FAULTS;
import static kiosko.core.failure.Setting.JOB_KILL;
import static kiosko.core.failure.Setting.ORDERS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.producer.generate.DataSet;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.Scenario;
import org.jspecify.annotations.Nullable;

/**
 * A simulation of a user's job.
 *
 * @param killCommand for a job that runs elsewhere; {@code command} may then exit once it has
 *     started the job
 * @param timeout how long the job may write nothing while it has orders to read
 */
public record ExternalJobSettings(
    Scenario scenario,
    String command,
    @Nullable String killCommand,
    OutputSpec output,
    Duration timeout,
    OutputAudit.SettleTimeouts settleTimeouts) {

  /** Enough for some to trickle, some to flow at the full rate and some to be held in reserve. */
  private static final int MIN_ORDERS_PER_FAULT = 100;

  public ExternalJobSettings {
    if (scenario.dataSet().kind() != DataSet.Kind.KIOSKO) {
      throw new RefusedException(
          "%s webshop is for Kiosko's own job: another's output must have one row for each order.",
          Setting.DATA_SET);
    }
    if (scenario.includes(Fault.CHANGE_DIMENSIONS)) {
      throw new RefusedException(
          "change-dimensions is for Kiosko's own job: of another's output, only the ids are checked.");
    }
    if (killCommand != null && scenario.includes(Fault.PAUSE_JOB)) {
      throw new RefusedException(
          "pause-job cannot reach a job that runs elsewhere. Leave it out of %s, or leave out %s.",
          FAULTS, JOB_KILL);
    }
    long minOrders = MIN_ORDERS_PER_FAULT * (scenario.faults().size() + 1L);
    if (scenario.orders() < minOrders) {
      throw new RefusedException("These faults need at least %,d %s.", minOrders, ORDERS);
    }
  }

  /**
   * The faults with these labels, or the default ones if there are none. Each {@code kill-job}
   * comes twice: a kill just after a write catches a job that saves its position later, and one
   * between two writes catches a job that saves it earlier.
   */
  public static List<Fault> faults(List<String> labels, boolean runsElsewhere) {
    List<Fault> possible = new ArrayList<>(List.of(Fault.values()));
    possible.removeIf(
        fault -> fault == Fault.CHANGE_DIMENSIONS || (runsElsewhere && fault == Fault.PAUSE_JOB));
    // Few jobs claim to survive the loss of their state, and new partitions take minutes to show.
    List<Fault> defaults = new ArrayList<>(possible);
    defaults.removeAll(List.of(Fault.LOSE_CHECKPOINT, Fault.ADD_PARTITIONS));
    return (labels.isEmpty() ? defaults : Fault.parse(labels, possible))
        .stream()
            .flatMap(fault -> Collections.nCopies(fault == Fault.KILL_JOB ? 2 : 1, fault).stream())
            .toList();
  }

  boolean runsElsewhere() {
    return killCommand != null;
  }
}
