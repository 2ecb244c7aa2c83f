package kiosko.bench.samples;

import static kiosko.bench.samples.Clients.POLL;
import static kiosko.bench.samples.Clients.assignAll;
import static kiosko.bench.samples.Clients.consumer;
import static kiosko.bench.samples.Clients.producer;
import static kiosko.bench.samples.Clients.variable;
import static kiosko.bench.samples.Clients.write;

import com.google.common.collect.Streams;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * A hand-written loop that reads, enriches and writes JSON in transactions, with at most one
 * mistake.
 */
record TransactionalLoop(Mistake mistake) {
  /** How it differs from the right one. */
  enum Mistake {
    NONE,
    NEW_ID_AND_NO_GROUP,
    OFFSETS_OUTSIDE,
    READS_UNCOMMITTED,
    IDS_IN_MEMORY,
    OFF_BY_ONE,
    ROUNDS_REVENUE
  }

  void run() {
    Set<String> seen = new HashSet<>();
    run(
        avro ->
            Stream.of(enrich(avro))
                .filter(order -> mistake != Mistake.IDS_IN_MEMORY || seen.add(order.orderId()))
                .map(EnrichedOrder::json));
  }

  /** A failed transaction ends the process, and its supervisor starts it again. */
  void run(Function<byte[], Stream<byte[]>> rowsOf) {
    String id =
        mistake == Mistake.NEW_ID_AND_NO_GROUP ? "enricher-" + UUID.randomUUID() : "enricher";
    try (KafkaConsumer<byte[], byte[]> consumer =
            consumer(
                mistake == Mistake.READS_UNCOMMITTED
                    ? Map.of("isolation.level", "read_uncommitted")
                    : Map.of());
        KafkaProducer<byte[], byte[]> producer = producer(Map.of("transactional.id", id))) {
      producer.initTransactions();
      if (mistake == Mistake.NEW_ID_AND_NO_GROUP) {
        assignAll(consumer, variable("TOPIC"));
      } else {
        consumer.subscribe(List.of(variable("TOPIC")));
      }
      while (true) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
        if (records.isEmpty()) {
          continue;
        }
        producer.beginTransaction();
        write(
            producer,
            Streams.stream(records)
                .flatMap(
                    record ->
                        rowsOf
                            .apply(record.value())
                            .map(
                                row ->
                                    new ProducerRecord<>(variable("OUTPUT"), record.key(), row))));
        if (mistake == Mistake.OFFSETS_OUTSIDE) {
          producer.commitTransaction();
          consumer.commitSync();
        } else {
          producer.sendOffsetsToTransaction(
              mistake == Mistake.OFF_BY_ONE ? lastOffsets(records) : records.nextOffsets(),
              consumer.groupMetadata());
          producer.commitTransaction();
        }
      }
    }
  }

  private static Map<TopicPartition, OffsetAndMetadata> lastOffsets(ConsumerRecords<?, ?> records) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    for (ConsumerRecord<?, ?> record : records) {
      offsets.put(
          new TopicPartition(record.topic(), record.partition()),
          new OffsetAndMetadata(record.offset()));
    }
    return offsets;
  }

  private EnrichedOrder enrich(byte[] avro) {
    EnrichedOrder order = EnrichedOrder.of(avro);
    // One order in a thousand loses its cents.
    return mistake == Mistake.ROUNDS_REVENUE && order.orderId().endsWith("777")
        ? order.withRevenue(order.revenue().setScale(0, RoundingMode.DOWN))
        : order;
  }
}
