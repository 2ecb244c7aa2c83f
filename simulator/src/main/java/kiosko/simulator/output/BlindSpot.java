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
      spots.add(
          new BlindSpot(
              Allowance.RETENTION,
              format("Retention has removed the start of topic %s", topic.name()),
              "Test on topics that are whole"));
    }
    // With a record at every offset, nothing has been compacted away, whatever the settings.
    if (records < topic.earliest().distanceTo(topic.stable())) {
      Optional<Boolean> compacted = admin.isCompacted(topic.name());
      if (compacted.orElse(true)) {
        String cause =
            compacted.isPresent()
                ? "is compacted, and has gaps in its offsets"
                : "has gaps in its offsets, and this client may not ask whether it is compacted";
        String fix =
            compacted.isPresent()
                ? "Test with cleanup.policy=delete"
                : "Grant DescribeConfigs on it";
        spots.add(new BlindSpot(Allowance.COMPACTION, "Topic " + topic.name() + " " + cause, fix));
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
