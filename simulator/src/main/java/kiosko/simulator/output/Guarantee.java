package kiosko.simulator.output;

import java.util.Locale;
import kiosko.simulator.verdict.Verdict;

/** The delivery guarantee that a job's output shows. */
public enum Guarantee {
  /** Each order is there once, with the right values. */
  EXACTLY_ONCE,
  /** All orders are there, some more than once. */
  AT_LEAST_ONCE,
  /** No order is there more than once, and some are lost. */
  AT_MOST_ONCE,
  /** Orders are both lost and doubled, or rows match no committed order. */
  NEITHER,
  /** Each order is there once, but some with other values than the pipeline gives. */
  WRONG_VALUES,
  /** The job had not finished, or its output could not be checked. */
  INCONCLUSIVE;

  /** {@code repeatsResends} is whether the output repeats orders that the producer resent. */
  static Guarantee of(Verdict verdict, boolean repeatsResends, long wrongValues) {
    boolean repeats = verdict.doubled() > 0 || repeatsResends;
    if (verdict.wrong() > wrongValues || (verdict.missing() > 0 && repeats)) {
      return NEITHER;
    }
    return verdict.missing() > 0
        ? AT_MOST_ONCE
        : repeats ? AT_LEAST_ONCE : wrongValues > 0 ? WRONG_VALUES : EXACTLY_ONCE;
  }

  /** As in "at least once". */
  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
