package example;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Copies orders from one topic to another, in transactions. */
public final class OrderCopier {
  private OrderCopier() {}

  public static void main(String[] arguments) {
    String broker = System.getenv("KIOSKO_BOOTSTRAP_SERVERS");
    String output = System.getenv("KIOSKO_OUTPUT");
    Map<String, Object> reading =
        Map.of(
            "bootstrap.servers",
            broker,
            "group.id",
            "copier",
            "auto.offset.reset",
            "earliest",
            "enable.auto.commit",
            false,
            "isolation.level",
            "read_committed");
    Map<String, Object> writing = Map.of("bootstrap.servers", broker, "transactional.id", "copier");
    try (var consumer =
            new KafkaConsumer<>(reading, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        var producer =
            new KafkaProducer<>(writing, new ByteArraySerializer(), new ByteArraySerializer())) {
      producer.initTransactions();
      consumer.subscribe(List.of(System.getenv("KIOSKO_TOPIC")));
      while (true) {
        var records = consumer.poll(Duration.ofMillis(200));
        if (!records.isEmpty()) {
          producer.beginTransaction();
          for (var record : records) {
            // A send that fails makes the commit fail.
            var unused = producer.send(new ProducerRecord<>(output, record.key(), record.value()));
          }
          producer.sendOffsetsToTransaction(records.nextOffsets(), consumer.groupMetadata());
          producer.commitTransaction();
        }
      }
    }
  }
}
