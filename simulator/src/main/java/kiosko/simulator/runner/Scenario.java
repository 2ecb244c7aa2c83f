package kiosko.simulator.runner;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.producer.generate.DataSet;
import kiosko.producer.rate.RateProfile;
import kiosko.producer.replay.OrderFile;
import org.jspecify.annotations.Nullable;

/**
 * What a simulation puts a job through.
 *
 * @param input null for the data set's own pipeline and orders
 * @param timedByClock whether an order's event time is the moment at which it is due
 * @param outage how long a killed broker stays down; null leaves it to the seed
 * @param publishes whether the data set's pipeline also publishes
 */
public record Scenario(
    DataSet dataSet,
    @Nullable UserInput input,
    long orders,
    RateProfile rate,
    boolean timedByClock,
    List<PlannedFault> faults,
    @Nullable Duration outage,
    boolean publishes) {
  /** What one kind of job gets, unless the user asks for something else. */
  public record Defaults(long orders, Duration timePerFault) {}

  /** The orders that the user asked for. Null leaves a setting to the defaults. */
  public record Pacing(
      @Nullable Long orders,
      @Nullable RateProfile rate,
      @Nullable Duration duration,
      boolean timedByClock) {}

  public Scenario {
    if (input != null
        && faults.stream().anyMatch(planned -> planned.fault() == Fault.CHANGE_DIMENSIONS)) {
      throw new RefusedException(
          "change-dimensions would edit the files that %s names. Leave it out of %s.",
          Setting.PIPELINE, Setting.FAULTS);
    }
  }

  /**
   * Settles how many orders are sent, how fast, and when each fault is due. A restarted producer
   * would start a duration again, so that becomes a rate or a number of orders.
   */
  public static Scenario plan(
      DataSet dataSet,
      @Nullable UserInput input,
      List<Fault> faults,
      @Nullable Duration outage,
      Pacing asked,
      Defaults defaults) {
    Optional<Long> inFile =
        Optional.ofNullable(input).flatMap(UserInput::orders).map(OrderFile::size);
    long limit =
        Math.min(requireNonNullElse(asked.orders(), Long.MAX_VALUE), inFile.orElse(Long.MAX_VALUE));
    long orders = limit == Long.MAX_VALUE ? defaults.orders() : limit;
    RateProfile rate = asked.rate();
    Duration duration = asked.duration();
    if (rate == null) {
      rate =
          duration == null
              ? PlannedFault.rateFor(faults, orders, defaults.timePerFault())
              : RateProfile.steady(
                  Math.ceil((double) orders / Math.max(1.0, (double) duration.toSeconds())));
    } else if (duration != null) {
      orders = Math.max(1, Math.min(limit, (long) rate.dueBy(duration.toMillis() / 1000.0)));
    }
    List<PlannedFault> schedule = PlannedFault.schedule(faults, orders, dataSet.seed());
    return new Scenario(
        dataSet, input, orders, rate, asked.timedByClock(), schedule, outage, false);
  }

  public Scenario publishing() {
    return new Scenario(dataSet, input, orders, rate, timedByClock, faults, outage, true);
  }

  public boolean includes(Fault fault) {
    return faults.stream().anyMatch(planned -> planned.fault() == fault);
  }
}
