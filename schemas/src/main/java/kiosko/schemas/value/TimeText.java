package kiosko.schemas.value;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;

/** A field's dates and times as text in a record: its own pattern, or else ISO 8601. */
public final class TimeText {
  private static final DateTimeFormatter ISO =
      strict(
          new DateTimeFormatterBuilder()
              .parseCaseInsensitive()
              .append(DateTimeFormatter.ISO_LOCAL_DATE)
              .optionalStart()
              .appendPattern("['T'][ ]")
              .append(DateTimeFormatter.ISO_LOCAL_TIME)
              .appendPattern("[ ][XXX][XX][X]"));

  private final DateTimeFormatter formatter;

  private TimeText(DateTimeFormatter formatter) {
    this.formatter = formatter;
  }

  public static TimeText of(Field field) {
    String pattern = field.timeFormat();
    return pattern == null || pattern.equals(Field.EPOCH_MILLIS)
        ? new TimeText(ISO)
        : ofPattern(pattern);
  }

  /** Throws {@link IllegalArgumentException} unless the pattern can carry a whole date. */
  public static TimeText ofPattern(String pattern) {
    // Strict resolving refuses 30 February, and needs an era beside the usual yyyy.
    DateTimeFormatter formatter =
        strict(
            new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                .appendPattern(pattern)
                .parseDefaulting(ChronoField.ERA, 1));
    // A quoted Z is only a letter to Java, and UTC to everyone who writes it.
    return new TimeText(pattern.endsWith("'Z'") ? formatter.withZone(ZoneOffset.UTC) : formatter);
  }

  private static DateTimeFormatter strict(DateTimeFormatterBuilder builder) {
    return builder.toFormatter(Locale.US).withResolverStyle(ResolverStyle.STRICT);
  }

  /** An instant, a local date and time, or a date: as much as the text says. */
  public Temporal parse(String text) {
    TemporalAccessor parsed =
        formatter.parseBest(text, Instant::from, LocalDateTime::from, LocalDate::from);
    return (Temporal) parsed;
  }

  public String print(ZonedDateTime time) {
    return formatter.format(time);
  }

  /** False for patterns such as {@code dd/mm/yyyy} or {@code hh:mm}, which drop part of a time. */
  public boolean readsWhatItPrints() {
    ZonedDateTime evening = ZonedDateTime.of(2021, 11, 23, 19, 0, 0, 0, ZoneOffset.UTC);
    try {
      String text = print(evening);
      return !(parse(text) instanceof LocalDate) || text.equals(print(evening.withHour(3)));
    } catch (DateTimeException e) {
      return false;
    }
  }
}
