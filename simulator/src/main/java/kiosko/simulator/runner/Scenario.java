package kiosko.simulator.runner;

import java.time.Duration;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.producer.generate.DataSet;
import kiosko.producer.rate.RateProfile;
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
  public Scenario {
    if (input != null
        && faults.stream().anyMatch(planned -> planned.fault() == Fault.CHANGE_DIMENSIONS)) {
      throw new RefusedException(
          "change-dimensions would edit the files that %s names. Leave it out of %s.",
          Setting.PIPELINE, Setting.FAULTS);
    }
  }

  public Scenario publishing() {
    return new Scenario(dataSet, input, orders, rate, timedByClock, faults, outage, true);
  }

  public boolean includes(Fault fault) {
    return faults.stream().anyMatch(planned -> planned.fault() == fault);
  }
}
