package kiosko.job.source;

import static kiosko.core.failure.Setting.START;

import java.time.Instant;
import java.time.ZoneId;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;

/** Where in a topic a first run starts: {@code earliest}, {@code latest}, or a time. */
public record StartPoint(String label) {
  public static final StartPoint EARLIEST = new StartPoint("earliest");
  public static final StartPoint LATEST = new StartPoint("latest");

  public static StartPoint parse(String text, ZoneId zone) {
    StartPoint named = new StartPoint(text);
    if (named.equals(EARLIEST) || named.equals(LATEST)) {
      return named;
    }
    try {
      return new StartPoint(
          new Conversion(Field.required("start", ValueType.of(ValueType.Kind.TIMESTAMP)), zone)
              .apply(text)
              .toString());
    } catch (BadValueException e) {
      throw new RefusedException(
          e,
          "%s takes earliest, latest, or a time such as 2026-01-31T08:00:00Z, not %s.",
          START,
          text);
    }
  }

  public Offsets offsetsIn(TopicState topic, TopicAdmin admin) {
    if (equals(EARLIEST)) {
      return topic.earliest();
    }
    return equals(LATEST) ? topic.stable() : admin.offsetsAt(topic, Instant.parse(label));
  }
}
