package kiosko.simulator.runner;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A fault that has fired.
 *
 * @param what describes it in the timeline
 */
record Injection(String what, @Nullable Window window, Predicate<JobProgress> isRecovered) {
  /** The job has recovered once it gets further than it is now. */
  static Injection untilJobAdvances(JobUnderTest<?> job, String what, @Nullable Window window) {
    JobProgress before = job.progress();
    return new Injection(what, window, now -> now.isPast(before));
  }
}
