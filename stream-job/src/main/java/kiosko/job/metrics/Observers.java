package kiosko.job.metrics;

import java.util.List;
import java.util.Optional;
import kiosko.core.kafka.TopicState;
import kiosko.spark.plan.PlanNode;
import kiosko.tables.commit.CommitPoint;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.Table;
import kiosko.tables.snapshot.DimensionSnapshot;

/** Tells several observers of everything, in order. */
public record Observers(List<JobObserver> all) implements JobObserver {
  @Override
  public void sparkStarted(Optional<String> webUi) {
    all.forEach(each -> each.sparkStarted(webUi));
  }

  @Override
  public void conditionChanged(JobCondition condition) {
    all.forEach(each -> each.conditionChanged(condition));
  }

  @Override
  public void resumed(CommitRecord record, DimensionSnapshot snapshot) {
    all.forEach(each -> each.resumed(record, snapshot));
  }

  @Override
  public void planned(PlanNode plan, long bytesShuffledSoFar) {
    all.forEach(each -> each.planned(plan, bytesShuffledSoFar));
  }

  @Override
  public void reached(CommitPoint point) {
    all.forEach(each -> each.reached(point));
  }

  @Override
  public void committed(CommitReport step) {
    all.forEach(each -> each.committed(step));
  }

  @Override
  public void merged(Table table, int files) {
    all.forEach(each -> each.merged(table, files));
  }

  @Override
  public void topicSeen(TopicState topic) {
    all.forEach(each -> each.topicSeen(topic));
  }

  @Override
  public void notice(String message) {
    all.forEach(each -> each.notice(message));
  }
}
