package kiosko.simulator.runner;

import kiosko.core.kafka.Offsets;
import org.jspecify.annotations.Nullable;

/**
 * How far a job has got.
 *
 * @param consumed the input offsets that it has committed; null if only its output can be seen
 */
public record JobProgress(long rows, @Nullable Offsets consumed, int dimensionsVersion) {
  static final JobProgress NONE = new JobProgress(0, Offsets.NONE, 0);

  /**
   * Offsets decide where they are known, since a job may commit during recovery and read nothing.
   */
  boolean isPast(JobProgress earlier) {
    return (consumed == null || earlier.consumed == null)
        ? rows > earlier.rows
        : !earlier.consumed.reaches(consumed);
  }
}
