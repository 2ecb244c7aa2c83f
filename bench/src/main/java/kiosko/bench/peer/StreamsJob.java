package kiosko.bench.peer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.util.concurrent.Futures;
import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import kiosko.core.kafka.TopicAdmin;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.producer.send.SendSettings;
import kiosko.schemas.pipeline.PipelineFile;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.GlobalKTable;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.processor.api.FixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyProcessorContext;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;

/**
 * The same job in Kafka Streams, with global tables and, if asked, the ids in an in-memory store.
 */
public final class StreamsJob {
  private static final String IDS = "ids";

  private StreamsJob() {}

  /** Makes the output topic, and publishes the dimensions. */
  public static void prepare(TopicAdmin admin, String output) {
    prepare(admin, output, LoadedPipeline.load(PipelineFile.builtIn()));
  }

  public static void prepare(TopicAdmin admin, String output, LoadedPipeline pipeline) {
    admin.ensure(output, SendSettings.DEFAULT_PARTITIONS, Map.of());

    try (KafkaProducer<String, String> producer =
        new KafkaProducer<>(
            admin.connection().config(Map.of(), Map.of()),
            new StringSerializer(),
            new StringSerializer())) {
      for (Dimension dimension : pipeline.dimensions()) {
        String topic = admin.ensure(dimension.name(), 1, Map.of()).name();
        dimension
            .rows()
            .forEach(
                row ->
                    Futures.getUnchecked(
                        producer.send(
                            new ProducerRecord<>(
                                topic,
                                String.valueOf(row.get(0)),
                                row.stream().skip(1).map(String::valueOf).collect(joining(","))))));
      }
    }
  }

  /**
   * Takes the input and output topics, whether to check ids, the orders to stop after, the commit
   * interval, a state folder, and the output's format.
   */
  public static void main(String[] arguments) throws InterruptedException {
    CountDownLatch remaining = new CountDownLatch(Integer.parseInt(arguments[3]));
    StreamsBuilder builder = new StreamsBuilder();
    KStream<byte[], byte[]> records =
        builder.stream(arguments[0], Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()));
    if (Boolean.parseBoolean(arguments[2])) {
      records = firstOfEachKey(builder, records);
    }
    records
        .mapValues(StreamsOrder::decode)
        .join(
            dimension(builder, "dim_store.csv"), (key, order) -> order.store(), StreamsOrder::with)
        .join(
            dimension(builder, "dim_product.csv"),
            (key, order) -> order.product(),
            StreamsOrder::with)
        .mapValues(
            arguments[6].equals("json")
                ? StreamsOrder::encodeEnrichedAsJson
                : StreamsOrder::encodeEnriched)
        .peek((key, value) -> remaining.countDown())
        .to(arguments[1], Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));

    run(builder, settings(arguments[1], Long.parseLong(arguments[4]), arguments[5]), remaining);
  }

  /** The key is the id, so a repeat is dropped before it is decoded, and with no repartitioning. */
  static KStream<byte[], byte[]> firstOfEachKey(
      StreamsBuilder builder, KStream<byte[], byte[]> records) {
    builder.addStateStore(
        Stores.keyValueStoreBuilder(
            Stores.inMemoryKeyValueStore(IDS), Serdes.ByteArray(), Serdes.Integer()));
    return records.processValues(FirstOfEachId::new, IDS);
  }

  static void run(StreamsBuilder builder, Properties settings, CountDownLatch remaining)
      throws InterruptedException {
    try (KafkaStreams streams = new KafkaStreams(builder.build(), settings)) {
      streams.setStateListener(
          (now, before) -> {
            if (now == KafkaStreams.State.ERROR) {
              Runtime.getRuntime().halt(1);
            }
          });
      streams.start();
      remaining.await();
    }
  }

  static GlobalKTable<String, String> dimension(StreamsBuilder builder, String topic) {
    return builder.globalTable(
        topic,
        Materialized.<String, String>as(Stores.inMemoryKeyValueStore(topic))
            .withKeySerde(Serdes.String())
            .withValueSerde(Serdes.String())
            .withCachingDisabled());
  }

  static Properties settings(String application, long commitMillis, String stateFolder) {
    Properties settings = new Properties();
    settings.putAll(
        Map.of(
            "application.id",
            application,
            "bootstrap.servers",
            requireNonNull(System.getenv("KIOSKO_BOOTSTRAP_SERVERS")),
            "processing.guarantee",
            "exactly_once_v2",
            "commit.interval.ms",
            commitMillis,
            "num.stream.threads",
            Runtime.getRuntime().availableProcessors(),
            "state.dir",
            stateFolder));
    settings.putAll(
        Map.of(
            "consumer.max.poll.records", 5000,
            "consumer.receive.buffer.bytes", -1,
            "producer.send.buffer.bytes", -1,
            "producer.transaction.timeout.ms", 60_000,
            "producer.compression.type", "lz4",
            "producer.batch.size", 256 << 10,
            "producer.linger.ms", Math.min(100, commitMillis / 10)));
    return settings;
  }

  private static final class FirstOfEachId implements FixedKeyProcessor<byte[], byte[], byte[]> {
    private @Nullable FixedKeyProcessorContext<byte[], byte[]> context;
    private @Nullable KeyValueStore<byte[], Integer> seen;

    @Override
    public void init(FixedKeyProcessorContext<byte[], byte[]> given) {
      context = given;
      seen = given.getStateStore(IDS);
    }

    @Override
    public void process(FixedKeyRecord<byte[], byte[]> record) {
      if (requireNonNull(seen).putIfAbsent(record.key(), Arrays.hashCode(record.value())) == null) {
        requireNonNull(context).forward(record);
      }
    }
  }
}
