package kiosko.simulator.external;

import static kiosko.core.failure.Setting.FAULTS;
import static kiosko.core.failure.Setting.JOB_KILL;
import static kiosko.core.failure.Setting.ORDERS;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.producer.generate.Dirt;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.PlannedFault;
import kiosko.simulator.runner.Scenario;
import org.jspecify.annotations.Nullable;

/**
 * A simulation of a user's job.
 *
 * @param probesResends whether the scenario's duplicates are the default ones, which the job may
 *     pass on
 * @param killCommand for a job that runs elsewhere; {@code command} may then exit once it has
 *     started the job
 * @param resetCommand empties the output, and any state beside it, before the run
 * @param timeout how long the job may write nothing while it has orders to read
 */
public record ExternalJobSettings(
    Scenario scenario,
    boolean probesResends,
    List<String> command,
    @Nullable String killCommand,
    @Nullable String resetCommand,
    OutputSpec output,
    Duration timeout,
    OutputAudit.SettleTimeouts settleTimeouts) {
  public static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(2);

  /** The time per fault can be short, since orders trickle for as long as the job needs. */
  public static final Scenario.Defaults DEFAULTS =
      new Scenario.Defaults(100_000, Duration.ofMillis(1500));

  /** 1% of the orders are resent, and 1% more are aborted. */
  public static final Dirt DEFAULT_DIRT = new Dirt(0.01, 0, 0, 0, 0.01);

  /** Enough for some to trickle, and some to flow at the full rate. */
  private static final int MIN_ORDERS_PER_FAULT = 100;

  /** The default of {@code metadata.max.age.ms}: how long a client may miss a new partition. */
  private static final Duration METADATA_AGE = Duration.ofMinutes(5);

  private static final List<Fault> DEFAULT_FAULTS =
      List.of(
          Fault.KILL_JOB,
          Fault.KILL_PRODUCER,
          Fault.KILL_BROKER,
          Fault.PAUSE_JOB,
          Fault.LOSE_REPLY,
          Fault.ZOMBIE);

  public ExternalJobSettings {
    if (scenario.includes(Fault.CHANGE_DIMENSIONS)) {
      throw new RefusedException(
          "change-dimensions is for Kiosko's own job: nothing says which version of a dimension another job has joined.");
    }
    for (PlannedFault planned : scenario.faults()) {
      if (killCommand != null && needsItsProcess(planned.fault())) {
        throw new RefusedException(
            "%s cannot reach a job that runs elsewhere. Leave it out of %s, or leave out %s.",
            planned.fault().label(), FAULTS, JOB_KILL);
      }
    }
    long minOrders = MIN_ORDERS_PER_FAULT * (scenario.faults().size() + 1L);
    if (scenario.orders() < minOrders) {
      boolean isFile = scenario.input() != null && scenario.input().file() != null;
      throw new RefusedException(
          "These faults need at least %,d orders, and there are %,d. Give %s, or fewer %s.",
          minOrders,
          scenario.orders(),
          isFile ? "that many rows of a file, or none to have orders generated" : "more " + ORDERS,
          FAULTS);
    }
  }

  /**
   * The faults with these labels, or the default ones if there are none. Each {@code kill-job}
   * comes twice: one kill catches a job that saves its position after it writes, and the other a
   * job that saves it before.
   */
  public static List<Fault> faults(List<String> labels, boolean runsElsewhere) {
    Predicate<Fault> isPossible =
        fault -> fault != Fault.CHANGE_DIMENSIONS && !(runsElsewhere && needsItsProcess(fault));
    List<Fault> faults =
        labels.isEmpty()
            ? DEFAULT_FAULTS.stream().filter(isPossible).toList()
            : Fault.parse(labels, Stream.of(Fault.values()).filter(isPossible).toList());
    return faults.stream()
        .flatMap(fault -> Collections.nCopies(fault == Fault.KILL_JOB ? 2 : 1, fault).stream())
        .toList();
  }

  /** What a scenario adds to the default time to settle. */
  public static Duration extraTimeToSettle(Scenario scenario) {
    return scenario.includes(Fault.ADD_PARTITIONS) ? METADATA_AGE : Duration.ZERO;
  }

  private static boolean needsItsProcess(Fault fault) {
    return fault == Fault.PAUSE_JOB || fault.startsSecondCopy();
  }
}
