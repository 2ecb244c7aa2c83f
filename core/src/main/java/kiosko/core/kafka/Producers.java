package kiosko.core.kafka;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import kiosko.core.Limits;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Kafka producers with Kiosko's settings. */
public final class Producers {
  /** The largest record, with room for its key and its batch's header. */
  public static final int MAX_REQUEST_BYTES = Limits.MAX_RECORD_BYTES + (1 << 20);

  private static final int MAX_BATCH_BYTES = 256 << 10;

  private static final Map<String, Object> TUNING =
      Map.ofEntries(
          Map.entry("compression.type", "lz4"),
          Map.entry("linger.ms", 100),
          Map.entry("buffer.memory", 64 << 20),
          Map.entry("send.buffer.bytes", -1),
          Map.entry("max.request.size", MAX_REQUEST_BYTES),
          Map.entry("retry.backoff.ms", 20),
          // So that partitions added during the run are soon used.
          Map.entry("metadata.max.age.ms", 5_000),
          // Short, to notice an outage soon, and so that a dead producer does not block readers.
          Map.entry("max.block.ms", 15_000),
          Map.entry("request.timeout.ms", 10_000),
          Map.entry("delivery.timeout.ms", 15_000),
          Map.entry("transaction.timeout.ms", 30_000));

  private Producers() {}

  /** With no {@code transactionalId}, it writes outside any transaction. */
  public static KafkaProducer<byte[], byte[]> open(
      KafkaConnection connection, @Nullable String transactionalId) {
    return open(connection, transactionalId, MAX_BATCH_BYTES);
  }

  /** For a topic that takes no batch larger than {@code maxMessageBytes}. */
  public static KafkaProducer<byte[], byte[]> open(
      KafkaConnection connection, @Nullable String transactionalId, int maxMessageBytes) {
    Map<String, Object> tuning = new HashMap<>(TUNING);
    tuning.put("batch.size", Math.min(MAX_BATCH_BYTES, maxMessageBytes));
    Map<String, Object> config =
        connection.config(tuning, Map.of("enable.idempotence", true, "acks", "all"));
    config.compute("transactional.id", (key, usersOwn) -> transactionalId);
    return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Commits the open transaction, with {@code position} as its last record. */
  public static void commit(
      KafkaProducer<byte[], byte[]> producer, ProducerRecord<byte[], byte[]> position) {
    // A failed send fails the commit.
    Future<?> unused = producer.send(position);
    // Kafka's sender looks for unsent records before it looks for a commit, with no lock around
    // both. So a commit can overtake a record that was sent just before it.
    producer.flush();
    producer.commitTransaction();
  }
}
