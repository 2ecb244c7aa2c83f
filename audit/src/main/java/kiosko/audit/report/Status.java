package kiosko.audit.report;

import java.time.Duration;
import kiosko.schemas.failure.RunFailedException;
import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.kafka.KafkaConnection;
import kiosko.schemas.kafka.TopicState;
import kiosko.tables.ledger.CommitRecord;
import kiosko.tables.ledger.Coverage;
import kiosko.tables.ledger.PinnedTables;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.jspecify.annotations.Nullable;

/**
 * Where a job stands, whether or not it is running.
 *
 * @param lag in offsets; null if Kafka did not answer
 */
public record Status(CommitRecord record, boolean running, @Nullable Long lag) {
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  public static Status of(OutFolder out, KafkaConnection kafka) {
    CommitRecord record =
        PinnedTables.lastRecord(out).orElseThrow(() -> PinnedTables.noTables(out));
    return new Status(record, WriterLock.isHeld(out), lag(record.state().coverage(), out, kafka));
  }

  private static @Nullable Long lag(Coverage coverage, OutFolder out, KafkaConnection kafka) {
    try (Cluster cluster = new Cluster(kafka, PATIENCE)) {
      TopicState topic = cluster.require(coverage.topic());
      coverage.requireSameTopic(topic, out);
      return coverage.end().distanceTo(topic.stable());
    } catch (RunFailedException e) {
      if (Cluster.isOutage(e)) {
        return null;
      }
      throw e;
    }
  }
}
