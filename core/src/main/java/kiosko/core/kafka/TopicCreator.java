package kiosko.core.kafka;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_COMPACT;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_BYTES_CONFIG;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.PolicyViolationException;

/** Makes a producer's topics, unless they exist, with the best settings that the cluster allows. */
public record TopicCreator(TopicAdmin admin, Consumer<String> notices) {
  /** The most that Confluent Cloud's shared clusters allow. */
  private static final int HOSTED_MAX_MESSAGE_BYTES = 8 << 20;

  /** Small segments are compacted sooner, and this is the least that Confluent Cloud allows. */
  private static final int POSITION_SEGMENT_BYTES = 50 << 20;

  public TopicState ensureOrders(String name, int partitions) {
    Map<String, String> best = Map.of(MAX_MESSAGE_BYTES_CONFIG, "" + Producers.MAX_REQUEST_BYTES);
    Map<String, String> hosted = Map.of(MAX_MESSAGE_BYTES_CONFIG, "" + HOSTED_MAX_MESSAGE_BYTES);
    return ensure(name, partitions, List.of(best, hosted, Map.of()));
  }

  public void ensurePositions(String name) {
    Map<String, String> compacted = Map.of(CLEANUP_POLICY_CONFIG, CLEANUP_POLICY_COMPACT);
    Map<String, String> compactedSoon = new HashMap<>(compacted);
    compactedSoon.put(SEGMENT_BYTES_CONFIG, Integer.toString(POSITION_SEGMENT_BYTES));
    TopicState unused = ensure(name, 1, List.of(compactedSoon, compacted));
  }

  /** {@code choices} go from the best settings to the least that will do. */
  private TopicState ensure(String name, int partitions, List<Map<String, String>> choices) {
    String refusal = "";
    for (Map<String, String> config : choices) {
      try {
        TopicState topic = admin.ensure(name, partitions, config);
        if (!refusal.isEmpty()) {
          notices.accept(
              format(
                  "Kafka refused a setting of topic %s (%s), so it is made with %s.",
                  name, refusal, describe(config)));
        }
        return topic;
      } catch (RunFailedException e) {
        if (!(e.getCause() instanceof PolicyViolationException
            || e.getCause() instanceof InvalidConfigurationException)) {
          throw e;
        }
        refusal = Causes.reason(e);
      }
    }
    throw new RefusedException(
        "Kafka refuses to make topic %s: %s. Have it made with %s, and run again.",
        name, refusal, describe(choices.get(choices.size() - 1)));
  }

  private static String describe(Map<String, String> config) {
    return config.isEmpty()
        ? "the cluster's defaults"
        : config.entrySet().stream().map(Object::toString).collect(joining(", "));
  }
}
