package kiosko.inputs.typing;

import static java.util.Objects.requireNonNullElse;

import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.schemas.value.IsoTimes;

/** Dates and times as people write them. The two differ only in how they read 01/02/2024. */
enum TimeParser {
  DAY_FIRST,
  MONTH_FIRST;

  private static final Pattern CLOCK =
      Pattern.compile(
          "(?i)(.+?),?[T\\s]\\s*(\\d{1,2}):(\\d{2})(?::(\\d{2})(?:[.,](\\d{1,9}))?)?"
              + "[\\s\\u202F]*(?:([ap])\\.?m\\.?)?\\s*(Z|UTC|GMT|[-+]\\d{2}(?::?\\d{2}){0,2})?");
  // Oracle and Db2 separate hours and minutes with points, and SQL Server puts a colon before its
  // milliseconds.
  private static final Pattern DATABASE_CLOCK =
      Pattern.compile(
          "(?<=\\d)[- ](\\d\\d)\\.(\\d\\d)\\.(\\d\\d)(?=$|[., ])|(?<=:\\d\\d:\\d\\d):(?=\\d{3}(?!\\d))");
  private static final Pattern YEAR_FIRST =
      Pattern.compile("(\\d{4})([-/.])(\\d{1,2})\\2(\\d{1,2})|(\\d{4})(\\d{2})(\\d{2})");
  private static final Pattern YEAR_LAST =
      Pattern.compile("(\\d{1,2})([-/.])(\\d{1,2})\\2(\\d{4}|\\d{2})");
  private static final List<DateTimeFormatter> MONTH_IN_WORDS =
      Stream.of("d MMM uuuu", "d MMMM uuuu", "MMM d uuuu", "MMMM d uuuu", "d MMM uu", "MMM d uu")
          .map(
              pattern ->
                  new DateTimeFormatterBuilder()
                      .parseCaseInsensitive()
                      .appendPattern("[EEEE ][EEE ]" + pattern)
                      .toFormatter(Locale.US)
                      .withResolverStyle(ResolverStyle.STRICT))
          .toList();

  Optional<Object> read(String text) {
    if (text.length() > 100) {
      return Optional.empty();
    }
    try {
      Temporal iso = IsoTimes.parse(text);
      return Optional.of(iso != null ? iso : byPatterns(text));
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  private Temporal byPatterns(String text) {
    Matcher database = DATABASE_CLOCK.matcher(text);
    Matcher clock =
        CLOCK.matcher(database.replaceFirst(found -> found.group(1) == null ? "." : " $1:$2:$3"));
    return clock.matches() ? withClock(date(clock.group(1)), clock) : date(text);
  }

  /** The pattern that reads text of this shape in this order, for advice. */
  String patternFor(String text) {
    Matcher clock = CLOCK.matcher(text);
    boolean timed = clock.matches();
    Matcher date = YEAR_LAST.matcher(timed ? clock.group(1) : text);
    if (!date.matches()) {
      return "yyyy-MM-dd";
    }
    String separator = date.group(2);
    String dayAndMonth = this == DAY_FIRST ? "d" + separator + "M" : "M" + separator + "d";
    String pattern = dayAndMonth + separator + "y".repeat(date.group(4).length());
    if (!timed) {
      return pattern;
    }
    String seconds = clock.group(4) == null ? "" : ":ss";
    return pattern + (clock.group(6) == null ? " H:mm" + seconds : " h:mm" + seconds + " a");
  }

  private LocalDate date(String text) {
    Matcher yearFirst = YEAR_FIRST.matcher(text);
    if (yearFirst.matches()) {
      return yearFirst.group(1) == null
          ? LocalDate.of(number(yearFirst, 5), number(yearFirst, 6), number(yearFirst, 7))
          : LocalDate.of(number(yearFirst, 1), number(yearFirst, 3), number(yearFirst, 4));
    }
    Matcher yearLast = YEAR_LAST.matcher(text);
    // 26-03-02 may as well have its year first.
    if (yearLast.matches() && !text.matches("\\d\\d-\\d\\d-\\d\\d")) {
      int year = number(yearLast, 4) + (yearLast.group(4).length() == 2 ? 2000 : 0);
      return this == DAY_FIRST
          ? LocalDate.of(year, number(yearLast, 3), number(yearLast, 1))
          : LocalDate.of(year, number(yearLast, 1), number(yearLast, 3));
    }
    String words =
        text.replaceAll("(?<=\\d)(st|nd|rd|th)\\b", "")
            .replaceAll("[-/.,\\s]+", " ")
            .replaceAll("(?i)\\bsept\\b", "Sep");
    for (DateTimeFormatter formatter : MONTH_IN_WORDS) {
      ParsePosition position = new ParsePosition(0);
      if (formatter.parseUnresolved(words, position) != null
          && position.getIndex() == words.length()) {
        return LocalDate.parse(words, formatter);
      }
    }
    throw new DateTimeException(text);
  }

  private static Temporal withClock(LocalDate date, Matcher clock) {
    int hour = number(clock, 2);
    if (clock.group(6) != null) {
      hour =
          ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(hour) % 12
              + (clock.group(6).equalsIgnoreCase("p") ? 12 : 0);
    }
    int nanos =
        Integer.parseInt((requireNonNullElse(clock.group(5), "") + "000000000").substring(0, 9));
    LocalDateTime local = date.atTime(hour, number(clock, 3), number(clock, 4), nanos);
    return clock.group(7) == null
        ? local
        : local.atZone(ZoneId.of(clock.group(7).toUpperCase(Locale.ROOT))).toOffsetDateTime();
  }

  private static int number(Matcher matcher, int group) {
    return Integer.parseInt(requireNonNullElse(matcher.group(group), "0"));
  }
}
