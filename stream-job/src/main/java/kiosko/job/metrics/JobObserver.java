package kiosko.job.metrics;

import java.util.Optional;
import kiosko.core.kafka.TopicState;
import kiosko.job.enrich.DimensionPoller;
import kiosko.spark.plan.PlanNode;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.current.CurrentFollower;
import kiosko.tables.maintenance.TableMaintenance;
import kiosko.tables.publish.Publisher;
import kiosko.tables.snapshot.DimensionSnapshot;

/** Receives the job's events, from several threads. */
public interface JobObserver
    extends TableMaintenance.Listener,
        CurrentFollower.Listener,
        Publisher.Listener,
        DimensionPoller.Listener {
  @Override
  default void notice(String message) {}

  default void sparkStarted(Optional<String> webUi) {}

  default void conditionChanged(JobCondition condition) {}

  /** The job is about to read from this commit on. */
  default void resumed(CommitRecord record, DimensionSnapshot snapshot) {}

  /** Spark has planned a batch. */
  default void planned(PlanNode plan, long bytesShuffledSoFar) {}

  default void committed(CommitReport commit) {}

  default void topicSeen(TopicState topic) {}
}
