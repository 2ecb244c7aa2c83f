package kiosko.tables.commit;

import static kiosko.core.failure.Setting.OUT;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicState;
import kiosko.tables.storage.OutFolder;

/**
 * The offsets that the tables account for: from {@code start} up to {@code end}, less those
 * skipped.
 *
 * @param startedAt where the first run was told to start, such as {@code earliest}
 */
public record ConsumedOffsets(
    String topic,
    String topicId,
    String startedAt,
    Offsets start,
    Offsets end,
    List<OffsetRange> skipped)
    implements Serializable {
  public ConsumedOffsets reaching(Offsets newEnd) {
    return new ConsumedOffsets(topic, topicId, startedAt, start, end.max(newEnd), skipped);
  }

  public ConsumedOffsets skippingTo(Offsets newEnd) {
    List<OffsetRange> all = Stream.concat(skipped.stream(), end.rangesTo(newEnd).stream()).toList();
    return new ConsumedOffsets(topic, topicId, startedAt, start, end.max(newEnd), all);
  }

  public long skippedOffsets() {
    return skipped.stream().mapToLong(OffsetRange::size).sum();
  }

  /** Adds the topic's id, if the broker had given none before. */
  public ConsumedOffsets identifiedBy(TopicState state) {
    return TopicState.isKnown(topicId)
        ? this
        : new ConsumedOffsets(topic, state.id(), startedAt, start, end, skipped);
  }

  public void requireSameTopicId(String id, OutFolder out) {
    if (TopicState.differ(id, topicId)) {
      throw new RefusedException(
          "Topic %s is not the one that %s was filled from: it was deleted and recreated, or this is another cluster. Give it a new %s.",
          topic, out, OUT);
    }
  }

  /** Refuses a topic that is not the one that these offsets were read from. */
  public void requireSameTopic(TopicState state, OutFolder out) {
    if (!state.name().equals(topic)) {
      throw new RefusedException(
          "%s holds the orders of topic %s, not %s. Give each topic its own %s.",
          out, topic, state.name(), OUT);
    }
    requireSameTopicId(state.id(), out);
    List<OffsetRange> vanished = state.end().rangesTo(end);
    if (!vanished.isEmpty()) {
      throw new RefusedException(
          "Topic %s is shorter than what %s has read from it: Kafka has lost %s. Restore the topic, or give it a new %s.",
          topic, out, vanished.get(0), OUT);
    }
  }
}
