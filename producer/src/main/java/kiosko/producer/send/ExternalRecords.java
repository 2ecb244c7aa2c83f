package kiosko.producer.send;

import static kiosko.core.failure.Setting.APPEND;
import static kiosko.core.failure.Setting.TOPIC;

import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicState;

/** Finds records in a topic that no run of Kiosko's producer accounts for. */
record ExternalRecords(SendSettings settings) {
  /** Whether there are any. Throws if there are, unless the user asked to append. */
  boolean check(TopicState topic, List<Position> runs) {
    boolean found = existIn(topic, runs);
    if (found && !settings.append()) {
      throw new RefusedException(
          "Topic %s holds records that Kiosko did not send. Add to them with %s, or choose another %s.",
          topic.name(), APPEND, TOPIC);
    }
    return found;
  }

  boolean existIn(TopicState topic, List<Position> runs) {
    if (runs.stream().anyMatch(position -> position.claim().appended())) {
      return true;
    }
    Offsets accounted = runs.stream().map(Position::ends).reduce(topic.earliest(), Offsets::max);
    if (accounted.reaches(topic.stable())) {
      return false;
    }
    try (RangeReader reader = RangeReader.committed(settings.kafka(), topic.name())) {
      return accounted.rangesTo(topic.stable()).stream().anyMatch(reader::hasRecords);
    }
  }
}
