package kiosko.simulator.output;

import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;

/**
 * A part of the input or of the output that cannot be read, and that may hide a lost or doubled
 * order.
 *
 * @param cause a sentence, without its full stop
 * @param cure how to get a verdict without the allowance, as an imperative
 */
record BlindSpot(Allowance allowance, String cause, String cure) {
  /** {@code records} is how many committed records the topic was found to hold. */
  static List<BlindSpot> ofTopic(TopicAdmin admin, TopicState topic, long records) {
    List<BlindSpot> spots = new ArrayList<>();
    if (!Offsets.NONE.reaches(topic.earliest())) {
      spots.add(
          new BlindSpot(
              Allowance.RETENTION,
              format("Retention has removed the start of topic %s", topic.name()),
              "Test on topics that are whole"));
    }
    // With a record at every offset, nothing has been compacted away, whatever the settings.
    if (records < topic.earliest().distanceTo(topic.stable())) {
      Optional<Boolean> compacted = admin.isCompacted(topic.name());
      if (compacted.isEmpty()) {
        spots.add(
            new BlindSpot(
                Allowance.COMPACTION,
                format(
                    "Topic %s has gaps in its offsets, and this client may not ask whether it is compacted",
                    topic.name()),
                "Grant DescribeConfigs on it"));
      } else if (compacted.get()) {
        spots.add(
            new BlindSpot(
                Allowance.COMPACTION,
                format("Topic %s is compacted, and has gaps in its offsets", topic.name()),
                "Test with cleanup.policy=delete"));
      }
    }
    return spots;
  }

  /** Whether records that were once there may be gone. */
  boolean removesRecords() {
    return allowance != Allowance.LEFTOVERS;
  }

  String doubt() {
    return format(
        "%s. That may hide a lost or doubled order. %s, or judge the rest with %s.",
        cause, cure, allowance.option());
  }
}
