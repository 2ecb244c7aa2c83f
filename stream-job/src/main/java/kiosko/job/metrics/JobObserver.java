package kiosko.job.metrics;

import java.util.Optional;
import kiosko.core.kafka.TopicState;
import kiosko.spark.plan.PlanNode;
import kiosko.tables.commit.CommitPoint;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.Table;
import kiosko.tables.snapshot.DimensionSnapshot;

/** Hears from the job, on several threads. */
public interface JobObserver extends kiosko.tables.maintenance.TableMaintenance.Listener {

  default void sparkStarted(Optional<String> webUi) {}

  default void conditionChanged(JobCondition condition) {}

  /** The job has recovered, and is about to read from this record on. */
  default void resumed(CommitRecord record, DimensionSnapshot snapshot) {}

  /** The plan of the batch in hand has passed its check. */
  default void planned(PlanNode plan, long bytesShuffledSoFar) {}

  default void reached(CommitPoint point) {}

  default void committed(CommitReport step) {}

  /** So many small files have become one. */
  @Override
  default void merged(Table table, int files) {}

  default void topicSeen(TopicState topic) {}

  /** Something that the user should know, in a sentence. */
  @Override
  default void notice(String message) {}
}
