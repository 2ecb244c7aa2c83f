package kiosko.audit.check;

import java.time.Duration;
import java.util.Optional;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.pipeline.Publication;
import kiosko.tables.publish.PositionTopic;
import kiosko.tables.publish.RowPosition;
import org.jspecify.annotations.Nullable;

/**
 * The output topic as a reader finds it now. Pin it before {@code enriched}, so that it cannot be
 * ahead of that table.
 *
 * @param stored null if nothing has been published
 * @param topic null if there is none. Up to its stable offsets it has every row that {@code stored}
 *     counts
 * @param latest no record up to those offsets is of a later row
 */
public record PinnedOutput(
    Publication publish,
    PositionTopic.@Nullable Stored stored,
    @Nullable TopicState topic,
    RowPosition latest) {
  /**
   * The markers of a commit reach its partitions within moments. What stays open longer is a later
   * transaction.
   */
  private static final Duration FOR_MARKERS = Duration.ofSeconds(5);

  public static PinnedOutput of(Publication publish, TopicAdmin admin) {
    PositionTopic positions = new PositionTopic(admin, publish.topic());
    PositionTopic.Stored stored = positions.read().orElse(null);
    TopicState topic = settled(admin, publish.topic()).orElse(null);
    Optional<TopicState> unused = settled(admin, positions.name());
    return new PinnedOutput(
        publish,
        stored,
        topic,
        positions.read().map(later -> later.position().last()).orElse(RowPosition.START));
  }

  private static Optional<TopicState> settled(TopicAdmin admin, String name) {
    return admin
        .find(name)
        .flatMap(any -> admin.awaitSettled(name, FOR_MARKERS))
        .or(() -> admin.find(name));
  }
}
