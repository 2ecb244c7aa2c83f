package kiosko.bench.samples;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Splitter;
import com.google.common.util.concurrent.Futures;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Kafka's clients and the dimensions, as a simulation names them. */
final class Clients {
  static final Duration POLL = Duration.ofMillis(200);

  private Clients() {}

  static String variable(String name) {
    return requireNonNull(System.getenv("KIOSKO_" + name), "Run this under kiosko simulate --job");
  }

  /** The rows of a dimension's file, by their first cell. */
  static Map<String, List<String>> dimension(String file) {
    return Uncheck.get(() -> Files.readAllLines(Path.of(variable("DIMENSIONS"), file))).stream()
        .map(Splitter.on(',')::splitToList)
        .collect(toMap(row -> row.get(0), row -> row));
  }

  static KafkaConsumer<byte[], byte[]> consumer(Map<String, ?> more) {
    Map<String, Object> config =
        new HashMap<>(
            Map.of(
                "bootstrap.servers",
                variable("BOOTSTRAP_SERVERS"),
                "group.id",
                "enricher",
                "auto.offset.reset",
                "earliest",
                "enable.auto.commit",
                false,
                "isolation.level",
                "read_committed"));
    config.putAll(more);
    return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  static KafkaConsumer<byte[], byte[]> subscribed(Map<String, ?> more) {
    KafkaConsumer<byte[], byte[]> consumer = consumer(more);
    consumer.subscribe(List.of(variable("TOPIC")));
    return consumer;
  }

  /** Assigns every partition of the topic, and returns them. */
  @CanIgnoreReturnValue
  static List<TopicPartition> assignAll(KafkaConsumer<?, ?> consumer, String topic) {
    List<TopicPartition> partitions =
        consumer.partitionsFor(topic).stream()
            .map(info -> new TopicPartition(topic, info.partition()))
            .toList();
    consumer.assign(partitions);
    return partitions;
  }

  static KafkaProducer<byte[], byte[]> producer(Map<String, ?> more) {
    Map<String, Object> config = new HashMap<>(more);
    config.put("bootstrap.servers", variable("BOOTSTRAP_SERVERS"));
    return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Returns once Kafka has them all, and throws if it has not. */
  static void write(
      KafkaProducer<byte[], byte[]> producer, Stream<ProducerRecord<byte[], byte[]>> records) {
    List<Future<RecordMetadata>> sent = records.map(producer::send).toList();
    producer.flush();
    sent.forEach(Futures::getUnchecked);
  }
}
