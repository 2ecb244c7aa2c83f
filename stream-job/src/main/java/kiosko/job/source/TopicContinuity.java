package kiosko.job.source;

import java.util.Map;
import java.util.Optional;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.RegistryUrl;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.tables.commit.ConsumedOffsets;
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
  private final TopicAdmin admin;
  private final TableCommitter tables;
  private final @Nullable SchemaRegistry registry;
  private final @Nullable RegistryUrl registryUrl;
  private @Nullable Map<Integer, Optional<Integer>> checkedEpochs;

  public TopicContinuity(
      SparkSession spark,
      TopicAdmin admin,
      TableCommitter tables,
      SourceSettings source,
      Pipeline pipeline) {
    this.spark = spark;
    this.admin = admin;
    this.tables = tables;
    this.registry = source.registry(pipeline);
    this.registryUrl = pipeline.registry();
  }

  /**
   * Called after a read, this shows that the read was of the right topic. A log is truncated only
   * when its leader changes or restarts, so only then are the last rows compared again.
   */
  public void require(DimensionSnapshot snapshot) {
    ConsumedOffsets consumed = tables.state().consumed();
    TopicDescription described = admin.describe(consumed.topic());
    consumed.requireSameTopicId(described.topicId().toString(), tables.out());
    Map<Integer, Optional<Integer>> epochs = admin.leaderEpochs(described);
    if (epochs.equals(checkedEpochs)) {
      return;
    }
    TopicState topic = admin.require(consumed.topic());
    consumed.requireSameTopic(topic, tables.out());
    new TailCheck(tables, topic, this::decoderFor).require(spark, admin.connection(), snapshot);
    checkedEpochs = epochs;
  }

  /** Empty if that pipeline used another registry, which may no longer exist. */
  private Optional<Chunk> decoderFor(Pipeline earlier) {
    return earlier.registry() == null || earlier.registry().equals(registryUrl)
        ? Optional.of(new Chunk(earlier, registry))
        : Optional.empty();
  }
}
