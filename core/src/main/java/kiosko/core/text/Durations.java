package kiosko.core.text;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as people type them. */
public final class Durations {
  private static final Pattern DURATION = Pattern.compile("(\\d{1,9})(ms|s|m|h|d)?");

  private Durations() {}

  /**
   * A bare number counts seconds. Throws {@link IllegalArgumentException}, with a message for the
   * user.
   */
  public static Duration parse(String text) {
    Matcher parts = DURATION.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(text + " is not a duration such as 90s, 5m or 2h.");
    }
    ChronoUnit unit =
        switch (requireNonNullElse(parts.group(2), "s")) {
          case "ms" -> ChronoUnit.MILLIS;
          case "m" -> ChronoUnit.MINUTES;
          case "h" -> ChronoUnit.HOURS;
          case "d" -> ChronoUnit.DAYS;
          default -> ChronoUnit.SECONDS;
        };
    return Duration.of(Long.parseLong(parts.group(1)), unit);
  }
}
