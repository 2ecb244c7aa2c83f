package kiosko.audit;

import java.time.Duration;
import kiosko.core.kafka.KafkaConnection;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/**
 * What to audit.
 *
 * @param topic null means the topic that the tables were filled from
 * @param waitForJob how long to wait for a job that is not running now, as while it restarts
 * @param incremental whether to read only what has changed since the last pass
 */
public record AuditSettings(
    KafkaConnection kafka,
    @Nullable String topic,
    String topicIfNoTables,
    OutFolder out,
    SparkSettings spark,
    Duration waitForJob,
    boolean incremental) {
  public static AuditSettings of(
      KafkaConnection kafka, String topic, OutFolder out, SparkSettings spark) {
    return new AuditSettings(kafka, topic, topic, out, spark, Duration.ZERO, false);
  }
}
