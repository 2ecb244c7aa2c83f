package kiosko.job;

import java.time.Duration;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.job.metrics.JobCondition;
import kiosko.job.metrics.JobMonitor;
import kiosko.job.metrics.JobPhase;
import kiosko.tables.storage.JobWait;
import org.jspecify.annotations.Nullable;

/**
 * Where a job that drains the topic ends: at the end offsets of the moment when it was told to.
 * Those include open transactions, since committed records may lie behind one.
 */
final class StopPoint {
  // A broker that has just started may deny for a moment that a topic exists.
  private static final Duration MISSING_TOPIC_GRACE = Duration.ofSeconds(5);

  private final StopSignal drain;
  private final JobMonitor monitor;
  private final Time time;
  private @Nullable Offsets end;
  private Optional<JobWait> heldBackBy = Optional.empty();

  StopPoint(StopSignal drain, JobMonitor monitor, Time time) {
    this.drain = drain;
    this.monitor = monitor;
    this.time = time;
  }

  /** Fixes the end once the job is to drain, and refuses to drain a topic that is gone. */
  void update() {
    if (!drain.isRaised()) {
      return;
    }
    if (end == null) {
      end = monitor.poll().map(TopicState::end).orElse(null);
    }
    JobCondition condition = monitor.tracker().condition();
    if (condition.phase() == JobPhase.TOPIC_MISSING
        && condition.hasLasted(MISSING_TOPIC_GRACE, time.millis())) {
      throw new RefusedException("%s", condition.waiting().orElseThrow().reason());
    }
  }

  /** Also true if all that is left lies behind open transactions, and one of them is overdue. */
  boolean pollReached(Offsets position) {
    update();
    if (end == null) {
      return false;
    }
    TopicState topic = monitor.latest();
    JobCondition condition = monitor.tracker().condition();
    // A partition that Kafka has truncated meanwhile may never reach its old end again.
    boolean reached = position.reaches(end.min(topic.end()));
    boolean heldBack =
        !reached
            && condition.phase() == JobPhase.WAITING_FOR_TRANSACTION
            && position.reaches(end.min(topic.stable()));
    heldBackBy = heldBack ? condition.waiting() : Optional.empty();
    return reached || heldBack;
  }

  Optional<JobWait> heldBackBy() {
    return heldBackBy;
  }
}
