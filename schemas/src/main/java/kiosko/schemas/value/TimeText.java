package kiosko.schemas.value;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A field's dates and times as text in a record: its own pattern, or else ISO 8601. */
public final class TimeText {
  // Java formats nested optional sections by recursion.
  private static final int MAX_PATTERN_LENGTH = 500;

  private static final DateTimeFormatter ISO =
      strict(
          new DateTimeFormatterBuilder()
              .parseCaseInsensitive()
              .append(DateTimeFormatter.ISO_LOCAL_DATE)
              .optionalStart()
              .appendPattern("['T'][ ]")
              .append(DateTimeFormatter.ISO_LOCAL_TIME)
              .appendPattern("[ ][XXXXX][XX][X]"));
  // What Java, Go and BigQuery add to an ISO time: [Europe/Paris], +0100 CET, UTC.
  private static final Pattern ZONE_AFTER_ISO = Pattern.compile(" ?\\[?([A-Za-z][\\w/+:-]*)]?");
  private static final Pattern BEFORE_ZONE_NAME = Pattern.compile("((?:'[^']*'|[^'zv])*+)[zv].*");
  // Up to five words, and not the start of GMT+01:00 or Europe/Paris.
  private static final Pattern ZONE_NAME = Pattern.compile("\\p{L}++( \\p{L}++){0,4}(?![/+-]\\w)");
  // Java treats a quoted zone in a pattern, such as 'Z', as plain text; users mean that zone.
  private static final Pattern LITERAL_ZONE =
      Pattern.compile(
          "[A-Z][a-z]+/[\\w/+-]+|(?:UTC|GMT)?[+-]\\d\\d?(?::?\\d\\d)?(?![\\d-]|.*#)|(?<!\\p{L})[A-Z]{1,5}(?!\\p{L})");
  private static final Pattern QUOTES_OR_LETTER = Pattern.compile("'([^']*)'|\\p{Alpha}");

  private final DateTimeFormatter formatter;
  private final @Nullable DateTimeFormatter upToZoneName;
  private final @Nullable String literalZone;
  private final ZoneId fieldZone;

  /**
   * Throws {@link IllegalArgumentException} for a pattern that Java does not take.
   *
   * @param fieldZone decides what an ambiguous zone name, such as CST, means
   */
  public TimeText(@Nullable String pattern, ZoneId fieldZone) {
    if (pattern != null && pattern.length() > MAX_PATTERN_LENGTH) {
      throw new IllegalArgumentException("it has more than " + MAX_PATTERN_LENGTH + " characters");
    }
    Matcher beforeName = BEFORE_ZONE_NAME.matcher(requireNonNullElse(pattern, ""));
    this.formatter = pattern == null ? ISO : ofPattern(pattern);
    this.upToZoneName = beforeName.matches() ? ofPattern(beforeName.group(1)) : null;
    this.literalZone = pattern == null ? null : literalZoneIn(pattern);
    this.fieldZone = fieldZone;
  }

  /** A date, a local date and time, or one with its offset: as much as the text says. */
  public Temporal parse(String text) {
    Temporal common = formatter.equals(ISO) ? IsoTimes.parse(text) : null;
    return common != null ? common : parseByFormatter(text);
  }

  Temporal parseByFormatter(String text) {
    ParsePosition position = new ParsePosition(0);
    TemporalAccessor parsed = formatter.parse(text, position);
    String rest = text.substring(position.getIndex());
    LocalDate date = LocalDate.from(parsed);
    LocalTime time = parsed.query(TemporalQueries.localTime());
    String trailingZone = rest.isEmpty() ? null : trailingZone(rest, time != null);
    if (time == null) {
      return date;
    }
    LocalDateTime local = date.atTime(time);
    ZoneOffset offset = parsed.query(TemporalQueries.offset());
    if (offset != null) {
      return local.atOffset(offset);
    }
    ZoneId zone = parsed.query(TemporalQueries.zoneId());
    String name =
        zone != null ? zoneNameIn(text) : trailingZone != null ? trailingZone : literalZone;
    zone = name == null ? zone : zoneOf(name, local);
    return zone == null ? local : local.atZone(zone).toOffsetDateTime();
  }

  public String print(ZonedDateTime time) {
    return formatter.format(
        literalZone == null
            ? time
            : time.withZoneSameInstant(zoneOf(literalZone, time.toLocalDateTime())));
  }

  /** False for patterns such as {@code dd/mm/yyyy} or {@code hh:mm}, which drop part of a time. */
  public boolean readsWhatItPrints() {
    ZonedDateTime evening = ZonedDateTime.of(2021, 11, 23, 19, 0, 0, 0, ZoneOffset.UTC);
    try {
      String text = formatter.format(evening);
      TemporalAccessor parsed = formatter.parse(text);
      return parsed.query(TemporalQueries.localDate()) != null
          && (parsed.query(TemporalQueries.localTime()) != null
              || text.equals(formatter.format(evening.withHour(3))));
    } catch (DateTimeException | IndexOutOfBoundsException e) {
      // Java 17 throws the latter for a year of more than ten letters.
      return false;
    }
  }

  private static @Nullable String literalZoneIn(String pattern) {
    // Each pattern letter becomes #. Digits count as an offset only after the last #.
    String literals =
        QUOTES_OR_LETTER.matcher(pattern).replaceAll(part -> part.group(1) == null ? "#" : "$1");
    return LITERAL_ZONE
        .matcher(literals)
        .results()
        .map(MatchResult::group)
        .filter(name -> !name.equals("T") && isZone(name))
        .findFirst()
        .orElse(null);
  }

  private String trailingZone(String rest, boolean hasTime) {
    Matcher zone = ZONE_AFTER_ISO.matcher(rest);
    if (!formatter.equals(ISO) || !hasTime || !zone.matches() || !isZone(zone.group(1))) {
      throw new DateTimeException("text follows the time");
    }
    return zone.group(1);
  }

  /** Null where the text gives its zone as an id, or as an offset. */
  private @Nullable String zoneNameIn(String text) {
    ParsePosition position = new ParsePosition(0);
    if (upToZoneName == null || upToZoneName.parseUnresolved(text, position) == null) {
      return null;
    }
    Matcher words = ZONE_NAME.matcher(text).region(position.getIndex(), text.length());
    String name = words.lookingAt() ? words.group() : "";
    while (!name.isEmpty() && !ZoneNames.isKnown(name)) {
      name = name.substring(0, Math.max(0, name.lastIndexOf(' ')));
    }
    return name.isEmpty() ? null : name;
  }

  private ZoneId zoneOf(String name, LocalDateTime local) {
    return isId(name) ? ZoneId.of(name) : ZoneNames.offset(name, local, fieldZone);
  }

  private static boolean isZone(String name) {
    return isId(name) || ZoneNames.isKnown(name);
  }

  private static boolean isId(String name) {
    return CharMatcher.anyOf("/+-").matchesAnyOf(name);
  }

  @SuppressWarnings(
      "UnusedException") // A message shows the innermost cause, which says nothing here.
  private static DateTimeFormatter ofPattern(String pattern) {
    try {
      // Strict resolving refuses 30 February, and needs an era with yyyy.
      return strict(
          new DateTimeFormatterBuilder()
              .parseCaseInsensitive()
              .appendPattern(pattern)
              .parseDefaulting(ChronoField.ERA, 1));
    } catch (ClassCastException javaCannotParseIt) {
      throw new IllegalArgumentException("a number padded with p needs a separator after it");
    }
  }

  private static DateTimeFormatter strict(DateTimeFormatterBuilder builder) {
    return builder.toFormatter(Locale.US).withResolverStyle(ResolverStyle.STRICT);
  }
}
