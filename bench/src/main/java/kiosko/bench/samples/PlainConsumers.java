package kiosko.bench.samples;

import static kiosko.bench.samples.Clients.POLL;
import static kiosko.bench.samples.Clients.assignAll;
import static kiosko.bench.samples.Clients.consumer;
import static kiosko.bench.samples.Clients.producer;
import static kiosko.bench.samples.Clients.subscribed;
import static kiosko.bench.samples.Clients.variable;
import static kiosko.bench.samples.Clients.write;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import com.google.common.primitives.Longs;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;

/** Jobs that copy the orders with no transaction. */
final class PlainConsumers {
  private static final String SOURCE_OFFSET = "source-offset";

  private PlainConsumers() {}

  static void commitAfterWriting() {
    try (KafkaConsumer<byte[], byte[]> consumer = subscribed(Map.of());
        KafkaProducer<byte[], byte[]> producer = producer(Map.of())) {
      while (true) {
        write(producer, Streams.stream(consumer.poll(POLL)).map(PlainConsumers::copyOf));
        consumer.commitSync();
      }
    }
  }

  static void commitBeforeWriting() {
    try (KafkaConsumer<byte[], byte[]> consumer = subscribed(Map.of());
        KafkaProducer<byte[], byte[]> producer = producer(Map.of())) {
      while (true) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
        consumer.commitSync();
        write(producer, Streams.stream(records).map(PlainConsumers::copyOf));
      }
    }
  }

  /**
   * It goes on after the last record of its output, so a kill doubles nothing. Its producer's
   * retries do.
   */
  static void withoutIdempotence() {
    try (KafkaConsumer<byte[], byte[]> consumer = consumer(Map.of());
        KafkaProducer<byte[], byte[]> producer =
            producer(
                Map.of("enable.idempotence", false, "max.in.flight.requests.per.connection", 1))) {
      Map<Integer, Long> written = lastWritten();
      assignAll(consumer, variable("TOPIC"))
          .forEach(
              partition ->
                  consumer.seek(partition, written.getOrDefault(partition.partition(), -1L) + 1));
      while (true) {
        write(producer, Streams.stream(consumer.poll(POLL)).map(PlainConsumers::copyOf));
      }
    }
  }

  /** By partition, the input's offset of the last record in the output. */
  private static Map<Integer, Long> lastWritten() {
    try (KafkaConsumer<byte[], byte[]> output = consumer(Map.of())) {
      Map<TopicPartition, Long> ends =
          Map.copyOf(
              Maps.filterValues(
                  output.endOffsets(assignAll(output, variable("OUTPUT"))), end -> end > 0));
      output.assign(ends.keySet());
      ends.forEach((partition, end) -> output.seek(partition, end - 1));
      Map<Integer, Long> written = new HashMap<>();
      while (written.size() < ends.size()) {
        output
            .poll(POLL)
            .forEach(
                record ->
                    written.put(
                        record.partition(),
                        Longs.fromByteArray(record.headers().lastHeader(SOURCE_OFFSET).value())));
      }
      return written;
    }
  }

  private static ProducerRecord<byte[], byte[]> copyOf(ConsumerRecord<byte[], byte[]> record) {
    return new ProducerRecord<>(
        variable("OUTPUT"),
        record.partition(),
        record.key(),
        record.value(),
        List.of(new RecordHeader(SOURCE_OFFSET, Longs.toByteArray(record.offset()))));
  }
}
