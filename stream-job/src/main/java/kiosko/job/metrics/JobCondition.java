package kiosko.job.metrics;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import kiosko.core.kafka.OpenTransaction;
import kiosko.tables.storage.JobWait;

/**
 * Whether the job advances, and if not, why not.
 *
 * @param waiting empty if it advances, or has nothing to read
 * @param transactions those that it waits for
 */
public record JobCondition(
    JobPhase phase, Optional<JobWait> waiting, List<OpenTransaction> transactions) {
  public static final JobCondition ADVANCING =
      new JobCondition(JobPhase.RUNNING, Optional.empty(), List.of());

  public static JobCondition of(JobPhase phase, String reason, long sinceMillis) {
    return new JobCondition(
        phase, Optional.of(new JobWait(phase.label(), reason, sinceMillis)), List.of());
  }

  public boolean hasLasted(Duration time, long nowMillis) {
    return waiting.filter(wait -> nowMillis - wait.sinceMillis() >= time.toMillis()).isPresent();
  }
}
