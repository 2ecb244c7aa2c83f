package kiosko.simulator.runner;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import kiosko.producer.rate.RateProfile;

/**
 * A fault's place in a run, counted in orders sent so that it repeats on any machine.
 *
 * @param notBefore it fires after this many orders, once earlier faults are recovered from
 * @param deadline after this many it fires regardless, so that a slow recovery cannot starve it
 * @param variant from 0 to 1: picks the length of a pause, the kind of damage, and the like
 */
public record PlannedFault(Fault fault, long notBefore, long deadline, double variant) {

  /**
   * Each fault gets an equal share of the orders. Half a share comes before the first, for the job
   * to start, and half a share after the last, for it to recover.
   */
  public static List<PlannedFault> schedule(List<Fault> faults, long orders, long seed) {
    // Random's first draws differ little between neighbouring seeds.
    Random random = new Random(new SplittableRandom(seed).nextLong());
    List<Fault> shuffled = new ArrayList<>(faults);
    Collections.shuffle(shuffled, random);
    double share = orders / (faults.size() + 1.0);
    List<PlannedFault> planned = new ArrayList<>();
    for (Fault fault : shuffled) {
      double start = share * (planned.size() + 0.5);
      long notBefore = 1 + (long) (start + share * (0.1 + 0.4 * random.nextDouble()));
      long deadline = 1 + (long) (start + share * 0.7);
      planned.add(new PlannedFault(fault, notBefore, deadline, random.nextDouble()));
    }
    return planned;
  }

  /** The rate that spreads the orders over {@code timePerFault} for each fault, and one more. */
  static RateProfile rateFor(List<Fault> faults, long orders, Duration timePerFault) {
    return RateProfile.steady(
        Math.ceil(
            1000.0
                * (double) orders
                / (double) timePerFault.multipliedBy(faults.size() + 1L).toMillis()));
  }

  /** How long a process stays frozen or down. */
  Duration pause() {
    return Duration.ofMillis(1000 + (long) (3000 * variant));
  }
}
