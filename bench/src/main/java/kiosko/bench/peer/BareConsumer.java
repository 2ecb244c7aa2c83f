package kiosko.bench.peer;

import static java.util.Objects.requireNonNull;

import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.kafka.KafkaConnection;
import kiosko.schemas.kafka.Offsets;
import kiosko.schemas.kafka.RangeReader;

/**
 * The floor: reads a topic's committed records and does nothing with them. Takes the topic and
 * their number.
 */
public final class BareConsumer {
  private BareConsumer() {}

  public static void main(String[] arguments) {
    try (Cluster cluster =
        new Cluster(
            KafkaConnection.to(requireNonNull(System.getenv("KIOSKO_BOOTSTRAP_SERVERS"))))) {
      System.exit(count(cluster, arguments[0]) == Long.parseLong(arguments[1]) ? 0 : 1);
    }
  }

  public static long count(Cluster cluster, String topic) {
    long[] records = {0};
    try (RangeReader reader = RangeReader.committed(cluster.connection(), topic)) {
      Offsets.NONE
          .rangesTo(cluster.endOffsets(topic))
          .forEach(range -> reader.read(range, record -> records[0]++));
    }
    return records[0];
  }
}
