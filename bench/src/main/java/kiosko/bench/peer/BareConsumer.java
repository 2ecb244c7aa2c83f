package kiosko.bench.peer;

import static java.util.Objects.requireNonNull;

import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;

/**
 * The floor: reads a topic's committed records and does nothing with them. Takes the topic and
 * their number.
 */
public final class BareConsumer {
  private BareConsumer() {}

  public static void main(String[] arguments) {
    try (TopicAdmin admin =
        new TopicAdmin(
            KafkaConnection.to(requireNonNull(System.getenv("KIOSKO_BOOTSTRAP_SERVERS"))))) {
      System.exit(count(admin, arguments[0]) == Long.parseLong(arguments[1]) ? 0 : 1);
    }
  }

  public static long count(TopicAdmin admin, String topic) {
    long[] records = {0};
    try (RangeReader<byte[]> reader = RangeReader.committed(admin.connection(), topic)) {
      Offsets.NONE
          .rangesTo(admin.endOffsets(topic))
          .forEach(range -> reader.read(range, record -> records[0]++));
    }
    return records[0];
  }
}
