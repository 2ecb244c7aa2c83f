package kiosko.job.publish;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.core.kafka.Producers;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicCreator;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Publication;
import kiosko.tables.publish.OutputRecord;
import kiosko.tables.publish.OutputTopic;
import kiosko.tables.publish.PositionTopic;
import kiosko.tables.publish.PublisherPosition;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * The pipeline's output topic in Kafka, and beside it the topic of its position. It makes both if
 * they are missing.
 */
public final class KafkaOutput implements OutputTopic {
  /** Kafka's default of {@code max.message.bytes}. */
  private static final int DEFAULT_MAX_BYTES = 1 << 20;

  /** Room for the headers of a batch and a record, and for compression that makes it larger. */
  private static final int OVERHEAD_BYTES = 200;

  private final TopicAdmin admin;
  private final Pipeline pipeline;
  private final Publication publish;
  private final int partitions;
  private final TopicCreator topics;
  private final PositionTopic positions;
  private @Nullable KafkaProducer<byte[], byte[]> producer;
  private String topicId = "";
  private int maxBytes;

  /** Null outside a transaction. */
  private @Nullable OutputRecord lastSent;

  /** {@code partitions} are those of a topic that it has to make. */
  public KafkaOutput(
      TopicAdmin admin, Pipeline pipeline, int partitions, Consumer<String> notices) {
    this.admin = admin;
    this.pipeline = pipeline;
    this.publish = requireNonNull(pipeline.publish());
    this.partitions = partitions;
    this.topics = new TopicCreator(admin, notices);
    this.positions = new PositionTopic(admin, publish.topic());
  }

  @Override
  public String name() {
    return publish.topic();
  }

  @Override
  public Optional<PublisherPosition> position() {
    Optional<PositionTopic.Stored> stored = positions.read();
    if (stored.isPresent() && !stored.get().hasRecordsOf(publish)) {
      throw new RefusedException(
          "Cannot publish to topic %s: its records have format %s and key %s, and its readers rely on that. Undo the change to publish, or choose another topic.",
          name(),
          stored.get().format().name().toLowerCase(Locale.ROOT),
          String.join(", ", stored.get().key()));
    }
    return stored.map(PositionTopic.Stored::position);
  }

  @Override
  public Optional<PublisherPosition> takeOver() {
    topicId = topics.ensureOrders(name(), partitions).id();
    topics.ensurePositions(positions.name());
    requireRightCleanup();
    maxBytes =
        admin
            .setting(name(), TopicConfig.MAX_MESSAGE_BYTES_CONFIG)
            .map(Integer::valueOf)
            .orElse(DEFAULT_MAX_BYTES);
    KafkaProducer<byte[], byte[]> opened =
        Producers.open(admin.connection(), "kiosko-publish-" + name(), maxBytes / 2);
    producer = opened;
    explaining(opened::initTransactions);

    TopicState unused = admin.requireSettled(positions.name());
    Optional<PublisherPosition> position = position();
    if (position.isEmpty()) {
      requireNoRecords();
    }
    return position;
  }

  @Override
  public boolean mayBeTooLarge(OutputRecord record) {
    return record.size() + OVERHEAD_BYTES > Math.min(maxBytes, Producers.MAX_REQUEST_BYTES) / 2;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  public void send(OutputRecord record) {
    try {
      KafkaProducer<byte[], byte[]> open = inTransaction();
      lastSent = record;
      open.send(new ProducerRecord<>(name(), record.key(), record.value()));
    } catch (KafkaException e) {
      throw explained(e);
    }
  }

  @Override
  public void commit(PublisherPosition position) {
    explaining(
        () -> {
          KafkaProducer<byte[], byte[]> open = inTransaction();
          // A broker may make a deleted topic again, which would then lack the earlier rows.
          if (TopicState.differ(admin.describe(name()).topicId().toString(), topicId)) {
            throw new KafkaException("it was deleted and made again");
          }
          Producers.commit(
              open,
              positions.toRecord(
                  new PositionTopic.Stored(topicId, publish.format(), publish.key(), position)));
        });
    lastSent = null;
  }

  /**
   * The producer gets a second to abort its transaction, which would otherwise block readers until
   * it timed out.
   */
  @Override
  public void close() {
    Optional.ofNullable(producer).ifPresent(open -> open.close(Duration.ofSeconds(1)));
    producer = null;
    lastSent = null;
  }

  private KafkaProducer<byte[], byte[]> inTransaction() {
    KafkaProducer<byte[], byte[]> open = requireNonNull(producer);
    if (lastSent == null) {
      open.beginTransaction();
    }
    return open;
  }

  private void requireRightCleanup() {
    List<String> rowKey = new ArrayList<>(pipeline.id());
    rowKey.addAll(pipeline.shape().versionColumns());
    pipeline.items().ifPresent(items -> rowKey.add(items.name()));
    // An older version may come last, as after a retry, and would then be the one that is kept.
    if (!publish.key().containsAll(rowKey) && admin.isCompacted(name()).orElse(false)) {
      throw new RefusedException(
          "Cannot publish to topic %s: it is compacted, so Kafka would drop rows that share a key. Use a topic with cleanup.policy=delete, or set key: %s.",
          name(), rowKey);
    }
    if (!admin.isOnlyCompacted(positions.name()).orElse(true)) {
      throw new RefusedException(
          "Cannot publish to topic %s: retention would remove its position. Set cleanup.policy=compact on topic %s.",
          name(), positions.name());
    }
  }

  private void requireNoRecords() {
    if (positions.hasHadRecords(admin.requireSettled(name()))) {
      throw positions.refusalOfOthersRecords();
    }
  }

  private void explaining(Runnable request) {
    try {
      request.run();
    } catch (KafkaException e) {
      throw explained(e);
    }
  }

  /** A failure that a retry may cure stays as it is. */
  private RuntimeException explained(KafkaException failure) {
    OutputRecord record = lastSent;
    if (record != null && Causes.has(failure, RecordTooLargeException.class)) {
      return new RefusedException(
          failure,
          "Cannot publish to topic %s: the row of partition %d, offset %d has %,d bytes, which is too large. Raise the topic's max.message.bytes%s.",
          name(),
          record.row().partition(),
          record.row().offset(),
          record.size(),
          record.size() + OVERHEAD_BYTES > Producers.MAX_REQUEST_BYTES
              ? ", and max.request.size and buffer.memory in " + Setting.COMMAND_CONFIG
              : "");
    }
    if (Causes.has(failure, AuthorizationException.class)) {
      return new RefusedException(
          failure,
          "Cannot publish to topic %s: %s. It needs Write on that topic, on %s and on the transactional id kiosko-publish-%1$s.",
          name(),
          Causes.reason(failure),
          positions.name());
    }
    return failure;
  }
}
