package kiosko.bench.peer;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Jobs on real engines for {@code simulate --job}: one that is exactly-once, and three with
 * well-known flaws.
 */
public final class SimulatedJob {
  private SimulatedJob() {}

  /** Takes the job's name; the rest comes from the simulation's variables. */
  public static void main(String[] arguments) throws Exception {
    KafkaConnection kafka = KafkaConnection.to(variable("BOOTSTRAP_SERVERS"));
    switch (arguments[0]) {
      case "streams-exactly-once" -> streams(kafka, StreamsConfig.EXACTLY_ONCE_V2);
      case "streams-at-least-once" -> streams(kafka, StreamsConfig.AT_LEAST_ONCE);
      case "commit-first" -> commitFirst(kafka);
      case "spark-append" -> sparkAppend();
      default ->
          throw new IllegalArgumentException(
              "Choose streams-exactly-once, streams-at-least-once, commit-first or spark-append");
    }
  }

  /** Without the id check, which would hide some of the duplicates. */
  private static void streams(KafkaConnection kafka, String guarantee) throws InterruptedException {
    try (TopicAdmin admin = new TopicAdmin(kafka)) {
      StreamsJob.prepare(admin, variable("OUTPUT"));
    }
    StreamsJob.main(
        new String[] {
          variable("TOPIC"),
          variable("OUTPUT"),
          "false",
          Integer.toString(Integer.MAX_VALUE),
          "2000",
          variable("STATE_DIR"),
          guarantee
        });
  }

  /** Commits what it has polled, and only then hands it to a producer that sends twice a second. */
  @SuppressWarnings("FutureReturnValueIgnored") // That is its flaw.
  private static void commitFirst(KafkaConnection kafka) {
    String topic = variable("TOPIC");
    String output = variable("OUTPUT");
    Map<String, Object> reading =
        Map.of(
            "group.id",
            "commit-first",
            "auto.offset.reset",
            "earliest",
            "isolation.level",
            "read_committed");
    try (KafkaConsumer<byte[], byte[]> consumer =
            new KafkaConsumer<>(
                kafka.config(reading, Map.of()),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        KafkaProducer<byte[], byte[]> producer =
            new KafkaProducer<>(
                kafka.config(Map.of("linger.ms", 500), Map.of()),
                new ByteArraySerializer(),
                new ByteArraySerializer())) {
      consumer.assign(
          consumer.partitionsFor(topic).stream()
              .map(info -> new TopicPartition(topic, info.partition()))
              .toList());
      while (true) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofSeconds(1));
        consumer.commitSync();
        records.forEach(
            record -> producer.send(new ProducerRecord<>(output, record.key(), record.value())));
      }
    }
  }

  /**
   * Appends each batch to Delta with no transaction id, so a batch that Spark replays is appended
   * again.
   */
  private static void sparkAppend() throws Exception {
    String output = variable("OUTPUT");
    StockSparkJob.orders(StockSparkJob.session(), variable("TOPIC"), Path.of(variable("SCHEMA")))
        .writeStream()
        .option("checkpointLocation", variable("STATE_DIR"))
        .foreachBatch(
            (VoidFunction2<Dataset<Row>, Long>)
                (batch, id) -> batch.write().format("delta").mode("append").save(output))
        .start()
        .awaitTermination();
  }

  private static String variable(String name) {
    return requireNonNull(System.getenv("KIOSKO_" + name), "Run this under kiosko simulate --job");
  }
}
