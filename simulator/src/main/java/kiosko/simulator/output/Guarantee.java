package kiosko.simulator.output;

import java.util.Locale;
import kiosko.simulator.verdict.Verdict;

/** The delivery guarantee that a job's output shows. */
public enum Guarantee {
  EXACTLY_ONCE,
  AT_LEAST_ONCE,
  AT_MOST_ONCE,
  NEITHER,
  /** The job had not finished, or its output could not be checked. */
  INCONCLUSIVE;

  /** {@code repeatsResends} is whether the output repeats orders that the producer resent. */
  static Guarantee of(Verdict verdict, boolean repeatsResends) {
    boolean repeats = verdict.doubled() > 0 || repeatsResends;
    if (verdict.wrong() > 0 || (verdict.missing() > 0 && repeats)) {
      return NEITHER;
    }
    return verdict.missing() > 0 ? AT_MOST_ONCE : repeats ? AT_LEAST_ONCE : EXACTLY_ONCE;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
