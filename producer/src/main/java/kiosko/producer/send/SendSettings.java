package kiosko.producer.send;

import java.time.Duration;
import kiosko.core.kafka.KafkaConnection;
import kiosko.producer.rate.RateProfile;
import org.jspecify.annotations.Nullable;

/**
 * Where and how fast to send.
 *
 * @param partitions of the topic, if it has to be made
 * @param append whether the topic may hold records that Kiosko did not send
 */
public record SendSettings(
    KafkaConnection kafka,
    String topic,
    int partitions,
    boolean append,
    @Nullable RateProfile rateProfile,
    @Nullable Duration duration) {
  public static final int DEFAULT_PARTITIONS = 12;

  public static SendSettings unpaced(KafkaConnection kafka, String topic) {
    return new SendSettings(kafka, topic, DEFAULT_PARTITIONS, false, null, null);
  }
}
