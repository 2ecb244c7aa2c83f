package kiosko.simulator.runner;

import java.time.Duration;
import java.util.List;
import kiosko.producer.generate.DataSet;
import kiosko.producer.rate.RateProfile;
import org.jspecify.annotations.Nullable;

/**
 * What a simulation puts a job through.
 *
 * @param timedByClock whether an order's event time is the moment at which it is due
 * @param outage how long a killed broker stays down; null leaves it to the seed
 */
public record Scenario(
    DataSet dataSet,
    long orders,
    RateProfile rate,
    boolean timedByClock,
    List<PlannedFault> faults,
    @Nullable Duration outage) {
  public boolean includes(Fault fault) {
    return faults.stream().anyMatch(planned -> planned.fault() == fault);
  }
}
