package kiosko.simulator.output;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;

/** An output topic, read {@code read_committed}. */
final class TopicOutput implements JobOutput {
  private final TopicAdmin admin;
  private final String topic;
  private final RecordIds ids;
  private final Offsets endAtStart;
  private final KafkaConsumer<byte[], byte[]> follower;
  private long rowsSeen;

  TopicOutput(TopicAdmin admin, String topic, RecordIds ids) {
    TopicState state = admin.require(topic);
    Offsets start = state.stable();
    this.admin = admin;
    this.topic = topic;
    this.ids = ids;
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
    return new Pinned(sink -> read(state, sink), !state.stable().reaches(endAtStart), List.of());
  }

  private List<BlindSpot> read(TopicState state, Sink sink) {
    LongAdder records = new LongAdder();
    try (RangeReader<byte[]> reader = RangeReader.committed(admin.connection(), topic)) {
      reader.readAll(
          state,
          record -> {
            records.increment();
            sink.row(() -> ids.read(record.value()));
          });
    }
    return BlindSpot.ofTopic(admin, state, records.sum());
  }

  @Override
  public void close() {
    follower.close(CloseOptions.timeout(Duration.ZERO));
  }
}
