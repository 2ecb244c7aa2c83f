package kiosko.tables.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import kiosko.core.StoredJson;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.Publication;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The compacted topic, beside an output topic, that holds the publisher's position. A consumer
 * group's offsets would expire.
 */
public record PositionTopic(TopicAdmin admin, String output) {
  private static final int FORMAT_VERSION = 1;
  private static final byte[] KEY = "position".getBytes(UTF_8);

  /**
   * Its component names are a stored format.
   *
   * @param topicId of the output, which changes when that is deleted and made again
   * @param format and {@code key} are what the output's records have
   */
  public record Stored(
      String topicId, Pipeline.WireFormat format, List<String> key, PublisherPosition position) {
    public boolean hasRecordsOf(Publication publish) {
      return format == publish.format() && key.equals(publish.key());
    }
  }

  public String name() {
    return output + "-kiosko-publisher";
  }

  public ProducerRecord<byte[], byte[]> toRecord(Stored stored) {
    return new ProducerRecord<>(
        name(), 0, KEY, StoredJson.write(stored, FORMAT_VERSION).getBytes(UTF_8));
  }

  /** The last that a reader can see; empty also if the output has been deleted since. */
  public Optional<Stored> read() {
    return admin
        .find(name())
        .flatMap(this::last)
        .filter(
            stored ->
                admin
                    .find(output)
                    .filter(
                        topic ->
                            !TopicState.differ(topic.id(), stored.topicId)
                                && !Offsets.NONE.reaches(topic.end()))
                    .isPresent());
  }

  /** Whether the output has a committed record, or has lost some to retention. */
  public boolean hasHadRecords(TopicState topic) {
    try (RangeReader<byte[]> reader = RangeReader.committed(admin.connection(), output)) {
      return !Offsets.NONE.reaches(topic.earliest())
          || topic.earliest().rangesTo(topic.stable()).stream().anyMatch(reader::hasRecords);
    }
  }

  /** Whether the output has had records that no stored position accounts for. */
  public boolean hasOthersRecords() {
    // In this order, since a publisher may commit its first records meanwhile.
    return admin.find(output).filter(this::hasHadRecords).isPresent()
        && admin
            .find(name())
            .map(topic -> admin.requireSettled(name()))
            .flatMap(unused -> read())
            .isEmpty();
  }

  public RefusedException refusalOfOthersRecords() {
    return new RefusedException(
        "Cannot publish to topic %s: it has records, and %s has no position that accounts for them, so they may be another producer's. Publish to a new or empty topic.",
        output, name());
  }

  /** Reads backwards, since the topic may hold many positions that are not yet compacted. */
  private Optional<Stored> last(TopicState topic) {
    AtomicReference<@Nullable ConsumerRecord<byte[], byte[]>> last = new AtomicReference<>();
    try (RangeReader<byte[]> reader = RangeReader.committed(admin.connection(), name())) {
      long until = topic.stable().at(0);
      for (long length = 16; last.get() == null && until > topic.earliest().at(0); length *= 8) {
        long from = Math.max(topic.earliest().at(0), until - length);
        reader.read(new OffsetRange(0, from, until), last::set);
        until = from;
      }
    }
    // A tombstone deletes the position. An older one would have rows sent twice.
    return Optional.ofNullable(last.get())
        .map(ConsumerRecord::value)
        .map(json -> parse(json, name()));
  }

  static Stored parse(byte[] json, String topic) {
    return StoredJson.read(
        new String(json, UTF_8),
        Stored.class,
        FORMAT_VERSION,
        new StoredJson.Subject("the publisher's position in " + topic, "Publish to a new topic"));
  }
}
