package kiosko.job;

import java.time.Duration;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.StopSignal;
import kiosko.job.metrics.JobCondition;
import kiosko.job.metrics.JobMonitor;
import kiosko.job.metrics.JobPhase;
import kiosko.job.metrics.ProgressTracker;
import org.jspecify.annotations.Nullable;

/**
 * Where a job that drains the topic ends: at the end offsets of the moment at which it was told to.
 * Those include open transactions, since committed records may lie behind one.
 */
final class StopPoint {
  // A broker that has just started may deny a topic for a moment.
  private static final Duration MISSING_TOPIC_GRACE = Duration.ofSeconds(5);

  private final StopSignal drain;
  private final JobMonitor monitor;
  private final ProgressTracker tracker;
  private volatile @Nullable Offsets end;

  StopPoint(StopSignal drain, JobMonitor monitor, ProgressTracker tracker) {
    this.drain = drain;
    this.monitor = monitor;
    this.tracker = tracker;
  }

  /** Fixes the end once the job is to drain, and refuses to drain a topic that is gone. */
  void update() {
    if (!drain.isRaised()) {
      return;
    }
    if (end == null) {
      end = monitor.poll().map(TopicState::end).orElse(null);
    }
    JobCondition condition = tracker.condition();
    if (condition.phase() == JobPhase.TOPIC_MISSING
        && condition.hasLasted(MISSING_TOPIC_GRACE, System.currentTimeMillis())) {
      throw new RefusedException("%s", condition.waiting().orElseThrow().reason());
    }
  }

  /** A partition that Kafka has truncated meanwhile may never reach its old end again. */
  boolean isReached(Offsets position) {
    return end != null && position.reaches(end.min(monitor.latest().orElseThrow().end()));
  }

  /** Whether all that is left lies behind open transactions, and one of them is overdue. */
  boolean isHeldBack(Offsets position, JobCondition condition) {
    return end != null
        && condition.phase() == JobPhase.WAITING_FOR_TRANSACTION
        && !isReached(position)
        && position.reaches(end.min(monitor.latest().orElseThrow().stable()));
  }
}
