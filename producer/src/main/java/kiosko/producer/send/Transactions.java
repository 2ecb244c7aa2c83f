package kiosko.producer.send;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.Producers;
import kiosko.core.kafka.TopicState;
import kiosko.producer.generate.RecordEmitter;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** One Kafka producer with the run's transactional id. A failure needs a new one. */
final class Transactions implements RecordEmitter, AutoCloseable {
  private final KafkaProducer<byte[], byte[]> producer;
  private final String topic;
  private final int partitions;
  private final List<ProducerRecord<byte[], byte[]>> toAbort = new ArrayList<>();

  Transactions(KafkaConnection connection, TopicState topic, String run) {
    this.producer = Producers.open(connection, "kiosko-" + topic.name() + "-" + run);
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
    Producers.commit(producer, position.get());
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
