package kiosko.job.source;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.Reader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Time;
import kiosko.job.source.decode.TaskChunk;
import kiosko.spark.kafka.ColumnarKafkaTable;
import kiosko.spark.kafka.ColumnarSource;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Spark's Kafka source, set for committed records from exact offsets, and read as columns. */
public final class KafkaSource implements ColumnarSource {
  /** A user's client file may have these for other clients. The job's own never take them. */
  private static final Set<String> IGNORED =
      Set.of(
          "group.id",
          "auto.offset.reset",
          "enable.auto.commit",
          "key.deserializer",
          "value.deserializer",
          "interceptor.classes");

  private static final ObjectMapper JSON = new ObjectMapper();

  /** Short, so that an outage is soon noticed, and its end too. */
  static final Map<String, Object> TIMEOUTS =
      Map.of(
          "default.api.timeout.ms",
          15_000,
          "request.timeout.ms",
          15_000,
          "reconnect.backoff.max.ms",
          500);

  private final BatchSize size;
  private final PollPace pace;
  private final TaskChunk chunk;
  private final Reader reader;

  private KafkaSource(
      KafkaConnection kafka, String topic, BatchSize size, TaskChunk chunk, Time time) {
    this.pace = new PollPace(time);
    ConsumerPool consumers = new ConsumerPool(kafka);
    this.size = size;
    this.chunk = chunk;
    this.reader = ranges -> new ChunkReader(consumers, topic, ranges, chunk);
  }

  /** The topic's records, decoded into the columns of {@code chunk}. */
  public static Dataset<Row> read(
      SparkSession spark,
      KafkaConnection kafka,
      TopicState topic,
      Offsets from,
      BatchSize size,
      TaskChunk chunk,
      Time time) {
    Map<String, String> options = new HashMap<>();
    kafka
        .config(
            TIMEOUTS,
            Map.of("isolation.level", "read_committed", "allow.auto.create.topics", false))
        .forEach(
            (key, value) -> {
              if (!IGNORED.contains(key)) {
                options.put("kafka." + key, value.toString());
              }
            });
    // Spark wants every partition listed, also those that are newer than the offsets.
    ObjectNode offsets = JSON.createObjectNode();
    for (int partition : topic.end().partitions()) {
      offsets.withObjectProperty(topic.name()).put(Integer.toString(partition), from.at(partition));
    }
    options.putAll(
        Map.of(
            "subscribe",
            topic.name(),
            "startingOffsets",
            offsets.toString(),
            "failOnDataLoss",
            "true",
            "fetchOffset.numRetries",
            "1"));
    return ColumnarKafkaTable.readStream(
        spark, options, new KafkaSource(kafka, topic.name(), size, chunk, time));
  }

  static Offsets parseOffsets(String json, String topic) throws IOException {
    return JSON.treeToValue(JSON.readTree(json).path(topic), Offsets.class);
  }

  @Override
  public StructType columns() {
    return chunk.schema();
  }

  @Override
  public long awaitNextBatch() {
    pace.awaitNextPoll();
    return size.offsets();
  }

  @Override
  public List<List<OffsetRange>> tasks(List<OffsetRange> ranges) {
    pace.found();
    return size.tasks(ranges);
  }

  @Override
  public Reader reader() {
    return reader;
  }
}
