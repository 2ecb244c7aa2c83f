package kiosko.simulator.runner;

import java.time.Duration;
import java.util.List;
import kiosko.simulator.workload.Traffic;
import org.jspecify.annotations.Nullable;

/**
 * What a simulation puts a job through.
 *
 * @param outage how long a killed broker stays down; null leaves it to the seed
 */
public record Scenario(Traffic traffic, List<PlannedFault> faults, @Nullable Duration outage) {
  public boolean includes(Fault fault) {
    return faults.stream().anyMatch(planned -> planned.fault() == fault);
  }
}
