package kiosko.inputs.dimension;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How well the rows in use follow one dimension's source. Its component names are a stored format.
 *
 * @param readAtMillis when they were last known to be the source's
 * @param problem why the last attempt to read it failed, as a sentence; null if it did not
 */
public record DimensionHealth(
    String name, long readAtMillis, @Nullable String problem, BadRecords badRecords) {
  public boolean hasFault() {
    return problem != null || badRecords.count() > 0;
  }

  public Duration age(long nowMillis) {
    return Duration.ofMillis(Math.max(0, nowMillis - readAtMillis));
  }
}
