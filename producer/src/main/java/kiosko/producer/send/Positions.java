package kiosko.producer.send;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import kiosko.schemas.StoredJson;
import kiosko.schemas.failure.RunFailedException;
import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.kafka.OffsetRange;
import kiosko.schemas.kafka.RangeReader;
import kiosko.schemas.kafka.TopicState;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The compacted topic, beside a topic of orders, that holds the position of each run. */
public final class Positions {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(60);

  private final Cluster cluster;
  private final String name;

  public Positions(Cluster cluster, String ordersTopic) {
    this.cluster = cluster;
    this.name = ordersTopic + "-kiosko-position";
  }

  void create() {
    // Small segments let compaction keep up with ten positions a second.
    cluster.ensure(
        name, 1, Map.of("cleanup.policy", "compact", "segment.bytes", Integer.toString(4 << 20)));
  }

  ProducerRecord<byte[], byte[]> toRecord(Position position) {
    String json = StoredJson.write(position, Position.FORMAT_VERSION);
    return new ProducerRecord<>(
        name, 0, position.claim().run().getBytes(UTF_8), json.getBytes(UTF_8));
  }

  /** The runs on this incarnation of the topic. One that is committing right now may be behind. */
  public List<Position> read(TopicState orders) {
    return cluster.find(name).map(state -> read(orders, state)).orElse(List.of());
  }

  /** As {@link #read}, once every transaction that was open at the call has ended. */
  List<Position> readSettled(TopicState orders) {
    Optional<TopicState> first = cluster.find(name);
    if (first.isEmpty()) {
      return List.of();
    }
    long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
    TopicState state = first.get();
    while (!state.stable().reaches(first.get().end())) {
      if (System.nanoTime() - deadline > 0) {
        throw new RunFailedException(
            "A transaction on %s has been open for %d s. Try again once it has timed out.",
            name, LONGEST_WAIT.toSeconds());
      }
      LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
      state = cluster.require(name);
    }
    return read(orders, state);
  }

  private List<Position> read(TopicState orders, TopicState state) {
    Map<String, byte[]> latest = new TreeMap<>();
    try (RangeReader reader = RangeReader.committed(cluster.connection(), name)) {
      for (OffsetRange range : state.earliest().rangesTo(state.stable())) {
        reader.read(range, record -> latest.put(new String(record.key(), UTF_8), record.value()));
      }
    }
    return latest.values().stream()
        .filter(Objects::nonNull)
        .map(
            json ->
                StoredJson.read(
                    new String(json, UTF_8),
                    Position.class,
                    Position.FORMAT_VERSION,
                    "the producer's position in " + name))
        .filter(position -> position.claim().topicId().equals(orders.id()))
        .toList();
  }
}
