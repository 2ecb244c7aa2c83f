package kiosko.job.source;

import java.util.Map;
import java.util.Optional;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.job.JobSettings;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a topic that no longer continues what the tables were filled from. Spark knows a topic by
 * name alone, and would read on in a new one, or past records that a broker has lost and replaced.
 */
public final class TopicContinuity {
  private final SparkSession spark;
  private final TopicAdmin cluster;
  private final JobSettings settings;
  private final TableCommitter committer;
  private @Nullable Map<Integer, Optional<Integer>> checkedEpochs;

  public TopicContinuity(
      SparkSession spark, TopicAdmin cluster, JobSettings settings, TableCommitter committer) {
    this.spark = spark;
    this.cluster = cluster;
    this.settings = settings;
    this.committer = committer;
  }

  /**
   * Asked after a read, this shows that the read was of our topic. A log is cut short only when its
   * leader changes or restarts, so only then are the last rows compared again.
   */
  public void require(DimensionSnapshot snapshot) {
    ConsumedOffsets consumed = committer.state().consumed();
    TopicDescription described = cluster.describe(consumed.topic());
    consumed.requireSameTopicId(described.topicId().toString(), settings.out());
    Map<Integer, Optional<Integer>> epochs = cluster.leaderEpochs(described);
    if (epochs.equals(checkedEpochs)) {
      return;
    }
    TopicState topic = cluster.require(consumed.topic());
    consumed.requireSameTopic(topic, settings.out());
    new TailCheck(settings, topic, committer.state())
        .require(
            snapshot,
            committer.files(Table.ENRICHED).read(spark, Columns.enriched(snapshot)),
            committer.files(Table.REJECTED).read(spark, Columns.REJECTED));
    checkedEpochs = epochs;
  }
}
