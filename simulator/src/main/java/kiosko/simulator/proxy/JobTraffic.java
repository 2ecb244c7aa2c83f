package kiosko.simulator.proxy;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Maps;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Time;
import kiosko.simulator.proxy.Request.Kind;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.jspecify.annotations.Nullable;

/** Reads a job's requests with Kafka's own classes, and remembers what they show of the job. */
public final class JobTraffic {
  /** {@code offsets} are those that it commits, and {@code transaction} the one that it ends. */
  record Parsed(
      RequestHeader header, Request request, Offsets offsets, @Nullable String transaction) {}

  private final TopicState input;
  private final Time time;
  private final Set<Kind> seen = EnumSet.noneOf(Kind.class);
  private final Set<String> groups = new HashSet<>();
  private final Set<String> transactionalIds = new HashSet<>();
  private final Map<String, Offsets> inTransaction = new HashMap<>();
  private @Nullable TopicState output;
  private @Nullable Stopwatch sinceFirstCommit;
  private Offsets committed = Offsets.NONE;
  private long commitCount;
  private int lastCopyToCommit = -1;
  private int lastCopyToFetch = -1;
  private boolean asksForOffsets;
  private boolean isIdempotent;

  public JobTraffic(TopicState input, Time time) {
    this.input = input;
    this.time = time;
  }

  /** Only records for this topic count as writes. */
  public synchronized void writesTo(TopicState topic) {
    output = topic;
  }

  /** Whether the broker has answered a request of this kind. */
  public synchronized boolean has(Kind kind) {
    return seen.contains(kind);
  }

  /** Whether it has looked up a group's offsets, and so will probably commit some. */
  public synchronized boolean asksForOffsets() {
    return asksForOffsets;
  }

  /**
   * Whether a producer of it has asked for an id, by which Kafka drops a write that it already has.
   */
  public synchronized boolean isIdempotent() {
    return isIdempotent;
  }

  /** The input's offsets in its group; empty if it keeps them elsewhere. */
  public synchronized Optional<Offsets> committed() {
    return Optional.of(committed).filter(offsets -> !offsets.partitions().isEmpty());
  }

  /** Empty until it has committed twice. */
  public synchronized Optional<Duration> meanCommitInterval() {
    return Optional.ofNullable(sinceFirstCommit)
        .filter(unused -> commitCount > 1)
        .map(since -> since.elapsed().dividedBy(commitCount - 1));
  }

  public synchronized boolean hasFetched(int copy) {
    return lastCopyToFetch >= copy;
  }

  public synchronized boolean hasCommitted(int copy) {
    return lastCopyToCommit >= copy;
  }

  /** The consumer groups that it has joined. */
  public synchronized Set<String> groups() {
    return Set.copyOf(groups);
  }

  /** Those whose transactions have carried offsets since the last call. */
  public synchronized Set<String> takeTransactionalIds() {
    Set<String> taken = Set.copyOf(transactionalIds);
    transactionalIds.clear();
    return taken;
  }

  /**
   * {@code frame} is a request without its length.
   *
   * @throws InvalidRequestException if it is not one of Kafka's protocol
   */
  synchronized Parsed parse(byte[] frame, int copy) {
    try {
      return read(frame, copy);
    } catch (RuntimeException e) {
      // Kafka's readers throw plain RuntimeExceptions too.
      throw new InvalidRequestException("This is not a request of Kafka's protocol", e);
    }
  }

  /** Takes the broker's reply, without its length. False if that refuses a commit. */
  synchronized boolean replied(Parsed parsed, byte[] reply) {
    Request request = parsed.request();
    seen.add(request.kind());
    if (request.kind() == Kind.FETCH) {
      lastCopyToFetch = Math.max(lastCopyToFetch, request.copy());
    }
    if (request.isCommit()) {
      if (!isAccepted(reply, parsed.header())) {
        return false;
      }
      inTransaction.remove(parsed.transaction());
      committed = committed.max(parsed.offsets());
      sinceFirstCommit = requireNonNullElse(sinceFirstCommit, time.stopwatch());
      commitCount++;
      lastCopyToCommit = Math.max(lastCopyToCommit, request.copy());
    }
    return true;
  }

  private Parsed read(byte[] frame, int copy) {
    ByteBuffer bytes = ByteBuffer.wrap(frame);
    RequestHeader header = RequestHeader.parse(bytes);
    ByteBufferAccessor body = new ByteBufferAccessor(bytes);
    short version = header.apiVersion();
    Kind kind = Kind.OTHER;
    Offsets offsets = Offsets.NONE;
    String transaction = null;
    switch (header.apiKey()) {
      case FETCH -> kind = Kind.FETCH;
      case PRODUCE -> kind = isWrite(new ProduceRequestData(body, version)) ? Kind.WRITE : kind;
      case OFFSET_FETCH -> asksForOffsets = true;
      case JOIN_GROUP -> groups.add(new JoinGroupRequestData(body, version).groupId());
      case CONSUMER_GROUP_HEARTBEAT ->
          groups.add(new ConsumerGroupHeartbeatRequestData(body, version).groupId());
      case OFFSET_COMMIT -> {
        offsets = offsetsIn(new OffsetCommitRequestData(body, version));
        kind = committed.reaches(offsets) ? kind : Kind.OFFSET_COMMIT;
      }
      case ADD_OFFSETS_TO_TXN -> kind = Kind.TRANSACTION_OFFSETS;
      case TXN_OFFSET_COMMIT -> {
        TxnOffsetCommitRequestData data = new TxnOffsetCommitRequestData(body, version);
        transactionalIds.add(data.transactionalId());
        inTransaction.merge(data.transactionalId(), offsetsIn(data), Offsets::max);
        kind = Kind.TRANSACTION_OFFSETS;
      }
      case INIT_PRODUCER_ID -> {
        isIdempotent = true;
        inTransaction.remove(new InitProducerIdRequestData(body, version).transactionalId());
      }
      case END_TXN -> {
        EndTxnRequestData data = new EndTxnRequestData(body, version);
        transaction = data.transactionalId();
        if (data.committed()) {
          // They stay until the broker accepts the commit, since a client retries one that is
          // refused.
          offsets = inTransaction.getOrDefault(transaction, Offsets.NONE);
          kind = Kind.TRANSACTION_COMMIT;
        } else {
          inTransaction.remove(transaction);
        }
      }
      default -> {}
    }
    return new Parsed(
        header, new Request(kind, copy, committed.rangesTo(offsets)), offsets, transaction);
  }

  /** For any partition: a group refuses all of them, but a commit may also name a deleted topic. */
  private static boolean isAccepted(byte[] reply, RequestHeader header) {
    return AbstractResponse.parseResponse(ByteBuffer.wrap(reply), header)
        .errorCounts()
        .containsKey(Errors.NONE);
  }

  private boolean isWrite(ProduceRequestData data) {
    TopicState topic = output;
    return topic != null
        && data.topicData().stream().anyMatch(sent -> is(topic, sent.name(), sent.topicId()));
  }

  private Offsets offsetsIn(OffsetCommitRequestData data) {
    Map<Integer, Long> offsets = new HashMap<>();
    data.topics().stream()
        .filter(topic -> is(input, topic.name(), topic.topicId()))
        .flatMap(topic -> topic.partitions().stream())
        .forEach(partition -> offsets.put(partition.partitionIndex(), partition.committedOffset()));
    return positions(offsets);
  }

  private Offsets offsetsIn(TxnOffsetCommitRequestData data) {
    Map<Integer, Long> offsets = new HashMap<>();
    data.topics().stream()
        .filter(topic -> is(input, topic.name(), topic.topicId()))
        .flatMap(topic -> topic.partitions().stream())
        .forEach(partition -> offsets.put(partition.partitionIndex(), partition.committedOffset()));
    return positions(offsets);
  }

  /** A client may commit -1 for a partition in which it has no position. */
  private static Offsets positions(Map<Integer, Long> committed) {
    return Offsets.of(Maps.filterValues(committed, offset -> offset >= 0));
  }

  /** Newer versions of a request name a topic by its id. */
  private static boolean is(TopicState topic, String name, Uuid id) {
    return topic.name().equals(name) || topic.id().equals(id.toString());
  }
}
