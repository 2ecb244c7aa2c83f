package kiosko.bench;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import kiosko.bench.peer.StreamsJob;
import kiosko.cli.output.TextTable;
import kiosko.core.file.Folders;
import kiosko.core.kafka.RangeReader;
import kiosko.core.time.Time;
import kiosko.producer.generate.OrderGenerator;
import kiosko.producer.send.SendSettings;
import kiosko.schemas.wire.JsonTree;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.storage.OutFolder;
import org.HdrHistogram.Histogram;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** The time from a record's send, by its Kafka timestamp, until a reader can see it enriched. */
final class Latency {
  private static final int RATE = 10_000;
  private static final int WARM_UP_SECONDS = 10;
  private static final Duration POLL = Duration.ofMillis(5);
  private static final Duration MAX_SILENCE = Duration.ofMinutes(1);

  private final Workbench bench;
  private final long orders;

  Latency(Workbench bench, Duration length) {
    this.bench = bench;
    this.orders = RATE * (WARM_UP_SECONDS + length.toSeconds());
  }

  List<String> run() throws Exception {
    TextTable table =
        new TextTable(column -> column > 0)
            .add(format("at %,d orders a second", RATE), "orders", "p50", "p99", "max");
    BiConsumer<String, Histogram> add =
        (name, millis) ->
            table.add(
                name,
                grouped(millis.getTotalCount()),
                millis.getValueAtPercentile(50) + " ms",
                millis.getValueAtPercentile(99) + " ms",
                millis.getMaxValue() + " ms");
    add.accept("kiosko enrich, to a Delta table", ofKiosko());
    add.accept("kiosko enrich, on to a topic", ofPublisher());
    add.accept("Kafka Streams, to a topic", ofStreams());
    return table.lines("");
  }

  private Histogram ofKiosko() throws Exception {
    String topic = bench.admin.ensure("to-table", SendSettings.DEFAULT_PARTITIONS, Map.of()).name();

    Map<Integer, NavigableMap<Long, Long>> visibleAt = new HashMap<>();
    Process job = bench.start(Workbench.kiosko("enrich", "--topic", topic));
    try {
      awaitVersion(topic, 0, job);
      Process producer = startProducer(topic);
      for (long version = 1, enriched = 0; enriched < orders; version++) {
        CommittedState state = awaitVersion(topic, version, job);
        long now = System.currentTimeMillis();
        state
            .consumed()
            .end()
            .byPartition()
            .forEach(
                (partition, end) ->
                    visibleAt
                        .computeIfAbsent(partition, unused -> new TreeMap<>())
                        .putIfAbsent(end, now));
        enriched = state.counts().enriched();
      }
      producer.waitFor();
    } finally {
      job.destroy();
      job.waitFor();
    }
    Folders.delete(bench.folder.resolve(topic));
    return latencies(
        topic,
        record ->
            requireNonNull(visibleAt.get(record.partition()))
                .higherEntry(record.offset())
                .getValue());
  }

  /** Reads the log entry itself, so that watching takes almost nothing from the job. */
  private CommittedState awaitVersion(String topic, long version, Process job) throws IOException {
    Path entry =
        bench.folder.resolve(topic).resolve(format("enriched/_delta_log/%020d.json", version));
    Stopwatch waited = Time.SYSTEM.stopwatch();
    while (Files.notExists(entry)) {
      if (!job.isAlive() || waited.elapsed().compareTo(MAX_SILENCE) > 0) {
        throw new IllegalStateException("The commits have stopped; see " + bench.log());
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
    String action =
        Files.readAllLines(entry).stream()
            .filter(line -> line.startsWith("{\"domainMetadata\""))
            .findFirst()
            .orElseThrow();
    return CommitRecord.parse(
            JsonTree.MAPPER.readTree(action).at("/domainMetadata/configuration").asText(),
            OutFolder.local(entry))
        .state();
  }

  private Histogram ofPublisher() throws Exception {
    String topic = bench.admin.ensure("to-both", SendSettings.DEFAULT_PARTITIONS, Map.of()).name();
    String output =
        bench.admin.ensure("published", SendSettings.DEFAULT_PARTITIONS, Map.of()).name();
    Process job =
        bench.start(
            Workbench.kiosko(
                "enrich", "--pipeline", bench.publishingPipeline(topic, output, "avro")));
    awaitVersion(topic, 0, job);
    Histogram millis = ofOutput(topic, output, job);
    Folders.delete(bench.folder.resolve(topic));
    return millis;
  }

  private Histogram ofStreams() throws Exception {
    String topic = bench.admin.ensure("to-topic", SendSettings.DEFAULT_PARTITIONS, Map.of()).name();
    String output = "streams-latency";
    StreamsJob.prepare(bench.admin, output);
    Process job =
        bench.start(
            bench.peer(
                StreamsJob.class.getName(),
                topic,
                output,
                true,
                orders,
                100,
                bench.folder.resolve(output),
                "avro"));
    return ofOutput(topic, output, job);
  }

  /**
   * Sends the orders, and reads the job's output as they come. Both are keyed by the order's id.
   */
  private Histogram ofOutput(String topic, String output, Process job) throws Exception {
    long[] visibleAt = new long[Math.toIntExact(orders)];
    OrderGenerator generator = Topics.generator();
    Map<String, Object> config =
        bench
            .broker
            .connection()
            .config(
                Map.of(),
                Map.of("isolation.level", "read_committed", "auto.offset.reset", "earliest"));
    try (KafkaConsumer<byte[], byte[]> consumer =
        new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.assign(
          IntStream.range(0, SendSettings.DEFAULT_PARTITIONS)
              .mapToObj(partition -> new TopicPartition(output, partition))
              .toList());
      Process producer = startProducer(topic);
      for (long seen = 0; seen < orders; ) {
        ConsumerRecords<byte[], byte[]> records = consumer.poll(MAX_SILENCE);
        long now = System.currentTimeMillis();
        if (records.isEmpty() && records.nextOffsets().isEmpty()) {
          throw new IllegalStateException("The output has stopped; see " + bench.log());
        }
        records.forEach(
            record -> visibleAt[(int) generator.numberIn(ByteBuffer.wrap(record.key()))] = now);
        seen += records.count();
      }
      producer.waitFor();
    } finally {
      job.destroy();
      job.waitFor();
    }
    return latencies(
        topic, record -> visibleAt[(int) generator.numberIn(ByteBuffer.wrap(record.key()))]);
  }

  private Process startProducer(String topic) throws IOException {
    return bench.start(
        Workbench.kiosko("produce", "--topic", topic, "--orders", orders, "--rate", RATE));
  }

  private Histogram latencies(
      String input, ToLongFunction<ConsumerRecord<byte[], byte[]>> visibleAt) {
    Histogram millis = new Histogram(3);
    OrderGenerator generator = Topics.generator();
    try (RangeReader<byte[]> reader = RangeReader.committed(bench.broker.connection(), input)) {
      reader.readAll(
          bench.admin.require(input),
          record -> {
            if (generator.numberIn(ByteBuffer.wrap(record.key())) >= RATE * WARM_UP_SECONDS) {
              millis.recordValue(visibleAt.applyAsLong(record) - record.timestamp());
            }
          });
    }
    return millis;
  }
}
