package kiosko.core.kafka;

import java.io.Serializable;
import org.apache.kafka.common.Uuid;

/**
 * A topic at one moment.
 *
 * @param id changes when the topic is deleted and made again
 * @param stable how far a {@code read_committed} reader can get; an open transaction holds it back
 * @param end the end of all that was written, open transactions included
 */
public record TopicState(String name, String id, Offsets earliest, Offsets stable, Offsets end)
    implements Serializable {
  /** Every topic has this id on Kafka before 2.8, and on an older Redpanda. */
  private static final String NO_ID = Uuid.ZERO_UUID.toString();

  public static boolean isKnown(String id) {
    return !id.equals(NO_ID);
  }

  /** Whether two ids show that the topics are different ones. */
  public static boolean differ(String id, String otherId) {
    return isKnown(id) && isKnown(otherId) && !id.equals(otherId);
  }

  public boolean hasOpenTransaction() {
    return !stable.reaches(end);
  }

  public int partitions() {
    return end.partitions().size();
  }
}
