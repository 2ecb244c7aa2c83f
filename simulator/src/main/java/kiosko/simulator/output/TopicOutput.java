package kiosko.simulator.output;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.value.Field;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** An output topic, read {@code read_committed}. */
final class TopicOutput implements JobOutput {
  /** A field that the first records all lack is not compared. */
  private static final int OFFSETS_SAMPLED = 500;

  private final TopicAdmin admin;
  private final String topic;
  private final RecordFields fields;
  private final Offsets endAtStart;
  private final KafkaConsumer<byte[], byte[]> follower;
  private long rowsSeen;

  TopicOutput(TopicAdmin admin, String topic, RecordFields fields) {
    TopicState state = admin.require(topic);
    Offsets start = state.stable();
    this.admin = admin;
    this.topic = topic;
    this.fields = fields;
    this.endAtStart = state.end();
    this.follower = RangeReader.newConsumer(admin.connection(), IsolationLevel.READ_COMMITTED);
    List<TopicPartition> partitions =
        start.partitions().stream().map(number -> new TopicPartition(topic, number)).toList();
    follower.assign(partitions);
    partitions.forEach(partition -> follower.seek(partition, start.at(partition.partition())));
  }

  /** Records are counted, not offsets: the marker of an aborted transaction is no progress. */
  @Override
  public long rowsSeen() {
    try {
      rowsSeen += follower.poll(Duration.ofMillis(2)).count();
    } catch (OffsetOutOfRangeException overtakenByRetention) {
      follower.seekToEnd(overtakenByRetention.partitions());
      rowsSeen++;
    }
    return rowsSeen;
  }

  @Override
  public boolean isHeldBack() {
    return admin.require(topic).hasOpenTransaction();
  }

  @Override
  public Pinned pin() {
    TopicState state = admin.require(topic);
    return new Pinned(new Records(state), !state.stable().reaches(endAtStart), List.of());
  }

  private final class Records implements Rows {
    private final TopicState state;

    Records(TopicState state) {
      this.state = state;
    }

    @Override
    public Set<String> fieldNames() {
      Set<String> names = new HashSet<>();
      try (RangeReader<byte[]> reader = RangeReader.committed(admin.connection(), topic)) {
        for (OffsetRange range : state.earliest().rangesTo(state.stable())) {
          reader.readWhile(
              range,
              record -> {
                names.addAll(fields.namesIn(record.value()));
                return record.offset() < range.from() + OFFSETS_SAMPLED;
              });
        }
      }
      return names;
    }

    @Override
    public List<BlindSpot> read(List<Field> wanted, Consumer<Row> sink) {
      LongAdder records = new LongAdder();
      ThreadLocal<Function<byte @Nullable [], @Nullable Object[]>> readers =
          ThreadLocal.withInitial(() -> fields.reader(wanted));
      // Refuses a schema that lacks a field, even if there is no record.
      var unused = readers.get();
      try (RangeReader<byte[]> reader = RangeReader.committed(admin.connection(), topic)) {
        reader.readAll(
            state,
            record -> {
              records.increment();
              byte[] value = record.value();
              sink.accept(new Row(record.serializedValueSize(), () -> readers.get().apply(value)));
            });
      }
      return BlindSpot.ofTopic(admin, state, records.sum());
    }
  }

  @Override
  public void close() {
    follower.close(CloseOptions.timeout(Duration.ZERO));
  }
}
