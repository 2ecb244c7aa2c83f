package kiosko.simulator.output;

import java.util.Locale;
import kiosko.simulator.verdict.Verdict;

/** What a job's output shows of it. */
public enum Guarantee {
  EXACTLY_ONCE,
  AT_LEAST_ONCE,
  AT_MOST_ONCE,
  NEITHER,
  /** The job had not finished, or its output could not be judged. */
  INCONCLUSIVE;

  /** {@code repeatsResends} is whether the output has copies that the ledger leaves out. */
  static Guarantee of(Verdict ledger, boolean repeatsResends) {
    boolean repeats = ledger.doubled() > 0 || repeatsResends;
    if (ledger.wrong() > 0 || (ledger.missing() > 0 && repeats)) {
      return NEITHER;
    }
    return ledger.missing() > 0 ? AT_MOST_ONCE : repeats ? AT_LEAST_ONCE : EXACTLY_ONCE;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
