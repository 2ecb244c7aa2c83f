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
 * @param fix how to get a verdict without the allowance, as an imperative
 */
record BlindSpot(Allowance allowance, String cause, String fix) {
  /** {@code records} is how many committed records the topic was found to hold. */
  static List<BlindSpot> ofTopic(TopicAdmin admin, TopicState topic, long records) {
    List<BlindSpot> spots = new ArrayList<>();
    if (!Offsets.NONE.reaches(topic.earliest())) {
      String cause = "Retention has removed the start of topic " + topic.name();
      spots.add(new BlindSpot(Allowance.RETENTION, cause, "Test on topics that are whole"));
    }
    // With a record at every offset, nothing has been compacted away, whatever the settings.
    if (records < topic.earliest().distanceTo(topic.stable())) {
      Optional<Boolean> compacted = admin.isCompacted(topic.name());
      if (compacted.isEmpty()) {
        String cause =
            format(
                "Topic %s has gaps in its offsets, and this client may not ask whether it is compacted",
                topic.name());
        spots.add(new BlindSpot(Allowance.COMPACTION, cause, "Grant DescribeConfigs on it"));
      } else if (compacted.get()) {
        String cause = format("Topic %s is compacted, and has gaps in its offsets", topic.name());
        spots.add(new BlindSpot(Allowance.COMPACTION, cause, "Test with cleanup.policy=delete"));
      }
    }
    return spots;
  }

  /** Whether records that were once there may be gone. */
  boolean removesRecords() {
    return allowance != Allowance.LEFTOVERS;
  }

  String inconclusiveReason() {
    return format(
        "%s. That may hide a lost or doubled order. %s, or check the rest with %s.",
        cause, fix, allowance.option());
  }
}
