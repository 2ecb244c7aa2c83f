package kiosko.core.kafka;

import static java.util.Comparator.comparingLong;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import kiosko.core.Limits;
import kiosko.core.failure.RunFailedException;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/**
 * Reads exact ranges of a topic's offsets, outside any consumer group. {@code P} holds a key or a
 * value.
 */
public final class RangeReader<P> implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Map<String, Object> TUNING =
      Map.ofEntries(
          Map.entry("max.poll.records", 10_000),
          Map.entry("max.partition.fetch.bytes", 2 << 20),
          Map.entry("fetch.max.wait.ms", 20),
          Map.entry("receive.buffer.bytes", -1));

  private final KafkaConsumer<P, P> consumer;
  private final String topic;

  private RangeReader(KafkaConsumer<P, P> consumer, String topic) {
    this.consumer = consumer;
    this.topic = topic;
  }

  public static RangeReader<byte[]> of(
      KafkaConnection connection, String topic, IsolationLevel isolation) {
    return new RangeReader<>(newConsumer(connection, isolation), topic);
  }

  /** A consumer in no group. It must be assigned partitions, and positioned with {@code seek}. */
  public static KafkaConsumer<byte[], byte[]> newConsumer(
      KafkaConnection connection, IsolationLevel isolation) {
    return new BoundedConsumer<>(
        config(connection, TUNING, isolation), new ByteArrayDeserializer());
  }

  /** The settings of such a consumer. */
  public static Map<String, Object> config(
      KafkaConnection connection, Map<String, Object> tuning, IsolationLevel isolation) {
    Map<String, Object> required =
        Map.ofEntries(
            Map.entry("isolation.level", isolation.toString()),
            Map.entry("enable.auto.commit", false),
            Map.entry("auto.offset.reset", "none"),
            Map.entry("allow.auto.create.topics", false));
    Map<String, Object> config = connection.config(tuning, required);
    config.remove("group.id");
    return config;
  }

  public static RangeReader<byte[]> committed(KafkaConnection connection, String topic) {
    return of(connection, topic, IsolationLevel.READ_COMMITTED);
  }

  /** As {@link #committed}, with no copies: each buffer is a slice of a whole fetch. */
  public static RangeReader<ByteBuffer> inPlace(KafkaConnection connection, String topic) {
    return new RangeReader<>(
        new BoundedConsumer<>(
            config(connection, TUNING, IsolationLevel.READ_COMMITTED),
            new ByteBufferDeserializer()),
        topic);
  }

  public boolean hasRecords(OffsetRange range) {
    return !readWhile(range, record -> false);
  }

  /**
   * Up to that many of the topic's first records, from all partitions alike, and fewer if they are
   * large.
   */
  public List<ConsumerRecord<P, P>> sample(TopicState state, int count) {
    List<ConsumerRecord<P, P>> sample = new ArrayList<>();
    // The shortest first, so that the others make up for what they lack.
    List<OffsetRange> ranges =
        state.earliest().rangesTo(state.stable()).stream()
            .sorted(comparingLong(OffsetRange::size))
            .toList();
    for (int i = 0; i < ranges.size(); i++) {
      int until = sample.size() + (count - sample.size()) / (ranges.size() - i);
      AtomicLong room = new AtomicLong(Limits.MAX_SAMPLE_BYTES / ranges.size());
      if (sample.size() < until) {
        readWhile(
            ranges.get(i),
            record ->
                sample.add(record)
                    && sample.size() < until
                    && room.addAndGet(-record.serializedValueSize()) > 0);
      }
    }
    return sample;
  }

  /** Passes records to {@code more} in order. Returns false as soon as that does. */
  public boolean readWhile(OffsetRange range, Predicate<ConsumerRecord<P, P>> more) {
    TopicPartition partition = new TopicPartition(topic, range.partition());
    consumer.assign(List.of(partition));
    consumer.seek(partition, range.from());
    for (long position = range.from(); position < range.until(); ) {
      for (ConsumerRecord<P, P> record : consumer.poll(TIMEOUT).records(partition)) {
        if (record.offset() >= range.until()) {
          return true;
        }
        if (!more.test(record)) {
          return false;
        }
      }
      long reached = consumer.position(partition);
      if (reached == position) {
        throw new RunFailedException(
            new TimeoutException(),
            "Kafka gave nothing from %s of topic %s in %d s.",
            range,
            topic,
            TIMEOUT.toSeconds());
      }
      position = reached;
    }
    return true;
  }

  public void read(OffsetRange range, Consumer<ConsumerRecord<P, P>> action) {
    readWhile(
        range,
        record -> {
          action.accept(record);
          return true;
        });
  }

  /** Reads every partition from its earliest offset to its stable one. */
  public void readAll(TopicState topic, Consumer<ConsumerRecord<P, P>> action) {
    topic.earliest().rangesTo(topic.stable()).forEach(range -> read(range, action));
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
