package kiosko.producer.send;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.UncheckedExecutionException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Future;
import kiosko.core.StoredJson;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.Producers;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.producer.generate.DataSet;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;

/**
 * The compacted topic, beside a topic of orders, that holds the position of each run, and the claim
 * of the process that started on it last.
 */
public final class Positions {

  private static final String OWNER_HEADER = "owner";

  private final TopicAdmin admin;
  private final String name;

  public Positions(TopicAdmin admin, String ordersTopic) {
    this.admin = admin;
    this.name = ordersTopic + "-kiosko-position";
  }

  String name() {
    return name;
  }

  /**
   * Makes {@code owner} the run's owner. The claim is written outside any transaction, so that no
   * earlier producer can abort it by fencing. It has no value, so that readers of positions pass
   * over it.
   */
  void claim(String run, String owner) {
    ProducerRecord<byte[], byte[]> claim =
        new ProducerRecord<>(name, 0, claimKey(run).getBytes(UTF_8), null);
    claim.headers().add(OWNER_HEADER, owner.getBytes(UTF_8));
    try (KafkaProducer<byte[], byte[]> producer = Producers.open(admin.connection(), null)) {
      Future<RecordMetadata> written = producer.send(claim);
      producer.flush();
      Futures.getUnchecked(written);
    } catch (UncheckedExecutionException e) {
      throw new KafkaException(e.getCause());
    }
  }

  /**
   * The process that claimed the run last. Compaction drops a claim after a day, as it does any
   * record with no value; by then the position names the same process.
   */
  Optional<String> owner(String run) {
    TopicState state = admin.require(name);
    // Uncommitted, or a transaction that an earlier producer left open would hide the claim.
    Map<String, ConsumerRecord<byte[], byte[]>> latest =
        latest(state, state.end(), IsolationLevel.READ_UNCOMMITTED);
    ConsumerRecord<byte[], byte[]> claim = latest.get(claimKey(run));
    if (claim != null) {
      return Optional.of(new String(claim.headers().lastHeader(OWNER_HEADER).value(), UTF_8));
    }
    Optional<byte[]> position = Optional.ofNullable(latest.get(run)).map(ConsumerRecord::value);
    return position.map(json -> parse(json, name).claim().owner());
  }

  ProducerRecord<byte[], byte[]> toRecord(Position position) {
    String json = StoredJson.write(position, Position.FORMAT_VERSION);
    return new ProducerRecord<>(
        name, 0, position.claim().run().getBytes(UTF_8), json.getBytes(UTF_8));
  }

  /** The runs on this incarnation of the topic. One that is committing right now may be behind. */
  public List<Position> read(TopicState orders) {
    return admin.find(name).map(state -> read(orders, state)).orElse(List.of());
  }

  /** As {@link #read}, once every transaction that was open at the call has ended. */
  List<Position> readSettled(TopicState orders) {
    return admin.find(name).isEmpty() ? List.of() : read(orders, admin.requireSettled(name));
  }

  private List<Position> read(TopicState orders, TopicState state) {
    return latest(state, state.stable(), IsolationLevel.READ_COMMITTED).values().stream()
        .map(ConsumerRecord::value)
        .filter(Objects::nonNull)
        .map(json -> parse(json, name))
        .filter(position -> isOf(orders, position))
        .toList();
  }

  /** Whether the topic holds records that none of these runs accounts for. */
  boolean hasExternalRecords(TopicState orders, List<Position> runs) {
    if (runs.stream().anyMatch(position -> position.claim().appended())) {
      return true;
    }
    Offsets accounted = runs.stream().map(Position::ends).reduce(orders.earliest(), Offsets::max);
    if (accounted.reaches(orders.stable())) {
      return false;
    }
    try (RangeReader<byte[]> reader = RangeReader.committed(admin.connection(), orders.name())) {
      return accounted.rangesTo(orders.stable()).stream().anyMatch(reader::hasRecords);
    }
  }

  /** Where a broker gives no ids, a recreated topic is recognized by being too short. */
  private boolean isOf(TopicState orders, Position position) {
    String id = position.claim().topicId();
    return (TopicState.isKnown(id) && TopicState.isKnown(orders.id()))
        ? id.equals(orders.id())
        : admin.endOffsets(orders.name()).reaches(position.ends());
  }

  /** The last record of each key. */
  private Map<String, ConsumerRecord<byte[], byte[]>> latest(
      TopicState state, Offsets until, IsolationLevel isolation) {
    Map<String, ConsumerRecord<byte[], byte[]>> latest = new TreeMap<>();
    try (RangeReader<byte[]> reader = RangeReader.of(admin.connection(), name, isolation)) {
      for (OffsetRange range : state.earliest().rangesTo(until)) {
        reader.read(range, record -> latest.put(new String(record.key(), UTF_8), record));
      }
    }
    return latest;
  }

  static Position parse(byte[] json, String topic) {
    return StoredJson.read(
        new String(json, UTF_8),
        Position.class,
        Position.FORMAT_VERSION,
        new StoredJson.Subject("the producer's position in " + topic, "Produce to a new topic"),
        (fields, version) -> {
          // Version 1 knew one kind of data set.
          if (fields.at("/generated/data_set") instanceof ObjectNode dataSet) {
            dataSet.put("kind", DataSet.Kind.KIOSKO.name());
          }
        });
  }

  private static String claimKey(String run) {
    return "claim/" + run;
  }
}
