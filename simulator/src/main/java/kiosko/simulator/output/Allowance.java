package kiosko.simulator.output;

import static kiosko.core.failure.Setting.JOB_ALLOW;

import java.util.Locale;

/** A condition that prevents a pass, unless the user allows it. */
public enum Allowance {
  /** The output repeats an order as often as the input does. */
  RESENDS,
  /** Retention has removed the start of the input or of the output. */
  RETENTION,
  /** Compaction may have removed records of the input or of the output. */
  COMPACTION,
  /** The Parquet folder also has torn or temporary files, which its readers would open. */
  LEFTOVERS;

  /** How the user allows it. */
  String option() {
    return JOB_ALLOW + " " + name().toLowerCase(Locale.ROOT);
  }
}
