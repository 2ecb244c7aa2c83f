package kiosko.job.source;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicState;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamReader;

/** Spark's Kafka source, set for committed records from exact offsets. */
public final class KafkaSource {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Map<String, Object> TUNING =
      Map.of(
          "max.partition.fetch.bytes", 1 << 20,
          // Spark's offset lookups queue behind any fetch that waits at the end of a partition.
          "fetch.max.wait.ms", 1,
          "receive.buffer.bytes", -1,
          "default.api.timeout.ms", 15_000,
          "request.timeout.ms", 15_000,
          "reconnect.backoff.max.ms", 500);
  private static final Set<String> SET_BY_SPARK =
      Set.of(
          "group.id",
          "auto.offset.reset",
          "enable.auto.commit",
          "key.deserializer",
          "value.deserializer",
          "interceptor.classes");

  private KafkaSource() {}

  public static Dataset<Row> read(
      SparkSession spark,
      KafkaConnection kafka,
      TopicState topic,
      Offsets from,
      long batchRecords) {
    DataStreamReader reader = spark.readStream().format("kafka");
    Map<String, Object> tuning = new HashMap<>(TUNING);
    // Spark seeks after every poll, which throws away whatever the poll left in the buffer.
    tuning.put("max.poll.records", Ints.saturatedCast(batchRecords));
    kafka
        .config(
            tuning, Map.of("isolation.level", "read_committed", "allow.auto.create.topics", false))
        .forEach(
            (key, value) -> {
              if (!SET_BY_SPARK.contains(key)) {
                reader.option("kafka." + key, value.toString());
              }
            });
    // Spark wants every partition listed, also those that are newer than the offsets.
    ObjectNode offsets = JSON.createObjectNode();
    topic
        .end()
        .partitions()
        .forEach(
            partition ->
                offsets
                    .withObjectProperty(topic.name())
                    .put(partition.toString(), from.at(partition)));
    return reader
        .option("subscribe", topic.name())
        .option("startingOffsets", offsets.toString())
        .option("maxOffsetsPerTrigger", batchRecords)
        .option("failOnDataLoss", true)
        .option("kafkaConsumer.pollTimeoutMs", 15_000)
        .option("fetchOffset.numRetries", 1)
        .load();
  }

  static Offsets parseOffsets(String json, String topic) throws IOException {
    return JSON.treeToValue(JSON.readTree(json).path(topic), Offsets.class);
  }
}
