package kiosko.producer.send;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import kiosko.schemas.Limits;
import kiosko.schemas.kafka.KafkaConnection;
import kiosko.schemas.kafka.TopicState;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** One transactional producer. Opening it fences any earlier producer of the same run. */
final class Transactions implements Outbox, AutoCloseable {
  private static final Map<String, Object> TUNING =
      Map.of(
          "compression.type", "lz4",
          "batch.size", 256 << 10,
          "linger.ms", 100,
          "buffer.memory", 64 << 20,
          "send.buffer.bytes", -1,
          "max.request.size", Limits.RECORD_BYTES + (1 << 20),
          // Short, so that an outage is noticed and a dead producer holds readers back only
          // briefly.
          "max.block.ms", 15_000,
          "request.timeout.ms", 10_000,
          "delivery.timeout.ms", 15_000,
          "transaction.timeout.ms", 30_000);

  private final KafkaProducer<byte[], byte[]> producer;
  private final String topic;
  private final int partitions;
  private final List<ProducerRecord<byte[], byte[]>> toAbort = new ArrayList<>();

  Transactions(KafkaConnection connection, TopicState topic, String run) {
    Map<String, Object> tuning = new HashMap<>(TUNING);
    tuning.put("retry.backoff.ms", 20);
    // So that partitions added during the run are soon used.
    tuning.put("metadata.max.age.ms", 5_000);
    Map<String, Object> needs =
        Map.of(
            "transactional.id",
            "kiosko-" + topic.name() + "-" + run,
            "enable.idempotence",
            true,
            "acks",
            "all");
    this.producer =
        new KafkaProducer<>(
            connection.config(tuning, needs), new ByteArraySerializer(), new ByteArraySerializer());
    this.topic = topic.name();
    this.partitions = topic.partitions();
  }

  void fenceEarlierProducers() {
    producer.initTransactions();
  }

  void begin() {
    producer.beginTransaction();
  }

  @Override
  public void send(byte[] key, byte @Nullable [] value) {
    send(new ProducerRecord<>(topic, key, value));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  private void send(ProducerRecord<byte[], byte[]> record) {
    producer.send(record);
  }

  @Override
  public void sendToOtherPartition(byte[] key, byte[] value) {
    int own = Utils.toPositive(Utils.murmur2(key)) % partitions;
    send(new ProducerRecord<>(topic, (own + 1) % partitions, key, value));
  }

  @Override
  public void sendAndAbort(byte[] key, byte[] value) {
    toAbort.add(new ProducerRecord<>(topic, key, value));
  }

  /** The position is asked for once the orders are in the log, since it holds their end offsets. */
  void commit(Supplier<ProducerRecord<byte[], byte[]>> position) {
    producer.flush();
    send(position.get());
    producer.commitTransaction();
    if (!toAbort.isEmpty()) {
      producer.beginTransaction();
      toAbort.forEach(this::send);
      toAbort.clear();
      producer.flush();
      producer.abortTransaction();
    }
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
