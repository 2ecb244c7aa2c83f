package kiosko.simulator.output;

import java.util.Locale;

/** What stands in the way of a pass, unless the user allows it. */
public enum Allowance {
  /** The output repeats an order as often as the input does. */
  RESENDS,
  /** Retention has removed the start of the input or of the output. */
  RETENTION,
  /** Compaction may have removed records of the input or of the output. */
  COMPACTION,
  /** Beside the Parquet files that count are others that a reader of the folder would meet. */
  LEFTOVERS;

  /** As the command line gives it. */
  String option() {
    return "--job-allow " + name().toLowerCase(Locale.ROOT);
  }
}
