package kiosko.audit.foreign;

import java.util.Locale;
import kiosko.audit.Verdict;

/** What a job's output shows of it. */
public enum Guarantee {
  EXACTLY_ONCE,
  AT_LEAST_ONCE,
  AT_MOST_ONCE,
  NEITHER,
  /** The job had not finished, or its output could not be judged. */
  INCONCLUSIVE;

  static Guarantee of(Verdict ledger) {
    if (ledger.wrong() > 0 || (ledger.missing() > 0 && ledger.doubled() > 0)) {
      return NEITHER;
    }
    return ledger.missing() > 0
        ? AT_MOST_ONCE
        : ledger.doubled() > 0 ? AT_LEAST_ONCE : EXACTLY_ONCE;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
