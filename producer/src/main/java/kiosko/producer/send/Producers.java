package kiosko.producer.send;

import java.util.Map;
import kiosko.core.Limits;
import kiosko.core.kafka.KafkaConnection;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Kafka producers with Kiosko's settings. */
final class Producers {
  /** The largest record, with room for its key and its batch's header. */
  static final int MAX_REQUEST_BYTES = Limits.MAX_RECORD_BYTES + (1 << 20);

  private static final Map<String, Object> TUNING =
      Map.ofEntries(
          Map.entry("compression.type", "lz4"),
          Map.entry("batch.size", 256 << 10),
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
  static KafkaProducer<byte[], byte[]> open(
      KafkaConnection connection, @Nullable String transactionalId) {
    Map<String, Object> config =
        connection.config(TUNING, Map.of("enable.idempotence", true, "acks", "all"));
    config.compute("transactional.id", (key, usersOwn) -> transactionalId);
    return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
  }
}
