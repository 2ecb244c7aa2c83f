package kiosko.core.kafka;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Questions about topics, each answered or refused within seconds. */
public final class TopicAdmin implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final KafkaConnection connection;
  private final Admin admin;

  public TopicAdmin(KafkaConnection connection) {
    this(connection, TIMEOUT);
  }

  public TopicAdmin(KafkaConnection connection, Duration patience) {
    this.connection = connection;
    int millis = (int) patience.toMillis();
    Map<String, Object> tuning =
        Map.of(
            "default.api.timeout.ms",
            millis,
            "request.timeout.ms",
            millis,
            "reconnect.backoff.max.ms",
            500,
            "retry.backoff.ms",
            20);
    try {
      this.admin = Admin.create(connection.config(tuning, Map.of()));
    } catch (KafkaException e) {
      // A parser's complaint about the JAAS line quotes it, password and all.
      boolean aboutLogin =
          Stream.of(Throwables.getRootCause(e).getStackTrace())
              .anyMatch(frame -> frame.getClassName().contains("Jaas"));
      throw new RefusedException(
          "Cannot connect to Kafka at %s: %s.",
          connection,
          aboutLogin ? "sasl.jaas.config is missing or not well formed" : Causes.reason(e));
    }
  }

  public static String requireTopicName(String name) {
    if (!name.matches("[a-zA-Z0-9._-]{1,200}") || name.startsWith(".")) {
      throw new IllegalArgumentException(
          name + " cannot name a topic: use up to 200 letters, digits, '.', '_' and '-'.");
    }
    return name;
  }

  /** Whether the failure is Kafka's being away, which waiting may cure. */
  public static boolean isOutage(Throwable failure) {
    return Causes.find(failure, RetriableException.class).isPresent();
  }

  public KafkaConnection connection() {
    return connection;
  }

  public Optional<TopicState> find(String topic) {
    try {
      TopicDescription description =
          get(
              admin
                  .describeTopics(List.of(topic))
                  .allTopicNames()
                  .thenApply(all -> all.get(topic)));
      int partitions = description.partitions().size();
      // In this order, so that earliest <= stable <= end while the topic moves.
      Offsets earliest =
          offsets(topic, partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
      Offsets stable =
          offsets(topic, partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
      Offsets end =
          offsets(topic, partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
      return Optional.of(
          new TopicState(topic, description.topicId().toString(), earliest, stable, end));
    } catch (RunFailedException e) {
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** False after some seconds if Kafka is away. */
  public boolean answers(String topic) {
    try {
      Optional<TopicState> unused = find(topic);
      return true;
    } catch (RunFailedException e) {
      if (isOutage(e)) {
        return false;
      }
      throw e;
    }
  }

  /** The transactions that held readers back at the same offsets at both moments. */
  public List<OpenTransaction> openTransactions(TopicState earlier, TopicState later) {
    List<OffsetRange> heldBack =
        later.stable().rangesTo(later.end()).stream()
            .filter(range -> earlier.stable().at(range.partition()) == range.from())
            .filter(range -> earlier.end().at(range.partition()) > range.from())
            .toList();
    return heldBack.isEmpty()
        ? List.of()
        : new TransactionLookup(admin).find(later.name(), heldBack);
  }

  public String idOf(String topic) {
    return describe(topic).topicId().toString();
  }

  public Offsets endOffsets(String topic) {
    return offsets(
        topic,
        describe(topic).partitions().size(),
        OffsetSpec.latest(),
        IsolationLevel.READ_UNCOMMITTED);
  }

  public TopicState require(String topic) {
    return find(topic)
        .orElseThrow(() -> new RefusedException("Kafka at %s has no topic %s.", connection, topic));
  }

  /** Makes the topic unless it exists, and returns once it can be used. */
  public TopicState ensure(String topic, int partitions, Map<String, String> config) {
    Optional<TopicState> state = find(topic);
    if (state.isEmpty()) {
      NewTopic wanted =
          new NewTopic(topic, Optional.of(partitions), Optional.empty()).configs(config);
      try {
        get(admin.createTopics(List.of(wanted)).all());
      } catch (RunFailedException e) {
        if (!(e.getCause() instanceof TopicExistsException)) {
          throw e;
        }
      }
    }
    for (int attempt = 0; state.isEmpty() && attempt < 200; attempt++) {
      LockSupport.parkNanos(Duration.ofMillis(attempt).toNanos());
      state = find(topic);
    }
    return state.orElseGet(() -> require(topic));
  }

  /** Returns once it is gone. */
  public void delete(String topic) {
    get(admin.deleteTopics(List.of(topic)).all());
    for (int attempt = 0;
        attempt < 200 && get(admin.listTopics().names()).contains(topic);
        attempt++) {
      LockSupport.parkNanos(Duration.ofMillis(attempt).toNanos());
    }
  }

  /** Sets the offsets of a consumer group that has no members. */
  public void commitGroup(String group, String topic, Offsets offsets) {
    get(
        admin
            .alterConsumerGroupOffsets(
                group,
                offsets.partitions().stream()
                    .collect(
                        toMap(
                            partition -> new TopicPartition(topic, partition),
                            partition -> new OffsetAndMetadata(offsets.at(partition)))))
            .all());
  }

  public void growTo(String topic, int partitions) {
    get(admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all());
  }

  /** The first offsets written at or after a time; a partition's end where there are none. */
  public Offsets offsetsAt(TopicState topic, Instant time) {
    Offsets found =
        offsets(
            topic.name(),
            topic.partitions(),
            OffsetSpec.forTimestamp(time.toEpochMilli()),
            IsolationLevel.READ_COMMITTED);
    return Offsets.of(
        found.partitions().stream()
            .collect(
                toMap(
                    partition -> partition,
                    partition ->
                        found.at(partition) < 0
                            ? topic.stable().at(partition)
                            : found.at(partition))));
  }

  /** Empty if this client may not read the topic's settings. */
  public Optional<Boolean> isCompacted(String topic) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    try {
      Config config =
          get(admin.describeConfigs(List.of(resource)).all().thenApply(all -> all.get(resource)));
      return Optional.of(
          config
              .get(TopicConfig.CLEANUP_POLICY_CONFIG)
              .value()
              .contains(TopicConfig.CLEANUP_POLICY_COMPACT));
    } catch (RefusedException mayReadButNotDescribe) {
      return Optional.empty();
    }
  }

  /** By partition. An epoch rises when the partition's leader changes or restarts. */
  public Map<Integer, Optional<Integer>> leaderEpochs(TopicDescription topic) {
    return Maps.transformValues(
        listOffsets(
            topic.name(),
            topic.partitions().size(),
            OffsetSpec.latest(),
            IsolationLevel.READ_UNCOMMITTED),
        ListOffsetsResultInfo::leaderEpoch);
  }

  public TopicDescription describe(String topic) {
    return get(
        admin.describeTopics(List.of(topic)).allTopicNames().thenApply(all -> all.get(topic)));
  }

  private Offsets offsets(String topic, int partitions, OffsetSpec spec, IsolationLevel isolation) {
    return Offsets.of(
        Maps.transformValues(
            listOffsets(topic, partitions, spec, isolation), ListOffsetsResultInfo::offset));
  }

  private Map<Integer, ListOffsetsResultInfo> listOffsets(
      String topic, int partitions, OffsetSpec spec, IsolationLevel isolation) {
    Map<TopicPartition, OffsetSpec> request =
        IntStream.range(0, partitions)
            .boxed()
            .collect(toMap(partition -> new TopicPartition(topic, partition), partition -> spec));
    return get(admin.listOffsets(request, new ListOffsetsOptions(isolation)).all())
        .entrySet()
        .stream()
        .collect(toMap(entry -> entry.getKey().partition(), Map.Entry::getValue));
  }

  private <T> T get(KafkaFuture<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RunFailedException(e, "Interrupted while waiting for Kafka at %s.", connection);
    } catch (ExecutionException e) {
      throw explain(requireNonNullElse(e.getCause(), e));
    }
  }

  private KioskoException explain(Throwable cause) {
    if (cause instanceof TimeoutException) {
      return new RunFailedException(
          cause,
          "Cannot reach Kafka at %s: start one with `kiosko broker`, or check --bootstrap-server and --command-config.",
          connection);
    }
    if (cause instanceof AuthenticationException || cause instanceof AuthorizationException) {
      return new RefusedException(
          cause,
          "Kafka at %s refused this client: %s. Check --command-config.",
          connection,
          Causes.reason(cause));
    }
    return new RunFailedException(
        cause, "Kafka at %s could not do what was asked: %s.", connection, Causes.reason(cause));
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }
}
