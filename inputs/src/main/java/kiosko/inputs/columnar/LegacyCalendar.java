package kiosko.inputs.columnar;

import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Collections;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.function.Supplier;

/**
 * Spark 2 counted days in the Julian calendar before 1582, and times before 1900 without the zones'
 * local mean time. Later releases do so on request. This reads such values as Spark does.
 */
final class LegacyCalendar {
  private static final long FIRST_GREGORIAN_DAY = LocalDate.of(1582, 10, 15).toEpochDay();
  private static final long START_OF_1900 = Instant.parse("1900-01-01T00:00:00Z").getEpochSecond();
  private static final long MILLIS_PER_DAY = 86_400_000;
  private static final long MICROS_PER_SECOND = 1_000_000;
  private static final Supplier<Map<String, Shifts>> SPARKS_SHIFTS =
      Suppliers.memoize(LegacyCalendar::readSparksShifts);

  /** From each of the ascending {@code switches} on, Spark adds that diff. Both are in seconds. */
  private record Shifts(String tz, List<Long> switches, List<Long> diffs) {}

  private LegacyCalendar() {}

  static LocalDate date(int days) {
    return days >= FIRST_GREGORIAN_DAY
        ? LocalDate.ofEpochDay(days)
        : wallClock(days * MILLIS_PER_DAY, TimeZone.getTimeZone("UTC")).toLocalDate();
  }

  /** The microseconds at which today's rules show the wall-clock time that the writer meant. */
  static long rebase(String zone, long micros) {
    long second = Math.floorDiv(micros, MICROS_PER_SECOND);
    if (second >= START_OF_1900) {
      return micros;
    }
    Shifts shifts = SPARKS_SHIFTS.get().get(zone);
    if (shifts == null || second < shifts.switches().get(0)) {
      return Math.addExact(micros, computeShift(zone, second) * MICROS_PER_SECOND);
    }
    int found = Collections.binarySearch(shifts.switches(), second);
    return micros + shifts.diffs().get(found >= 0 ? found : -found - 2) * MICROS_PER_SECOND;
  }

  /** In seconds, by this JVM's zone rules. */
  static long computeShift(String zoneId, long second) {
    TimeZone zone = TimeZone.getTimeZone(zoneId);
    ZonedDateTime time = wallClock(second * 1000, zone).atZone(zone.toZoneId());
    // Spark takes the later instant of a wall-clock time that occurs twice.
    return time.withLaterOffsetAtOverlap().toEpochSecond() - second;
  }

  private static LocalDateTime wallClock(long millis, TimeZone zone) {
    Calendar hybrid = new GregorianCalendar(zone);
    hybrid.setTimeInMillis(millis);
    int year = hybrid.get(Calendar.YEAR);
    int isoYear = hybrid.get(Calendar.ERA) == GregorianCalendar.BC ? 1 - year : year;
    LocalDate month = LocalDate.of(isoYear, hybrid.get(Calendar.MONTH) + 1, 1);
    // Days are added, since some Julian leap days do not exist in the Gregorian calendar.
    LocalDate day = month.plusDays(hybrid.get(Calendar.DAY_OF_MONTH) - 1L);
    int hour = hybrid.get(Calendar.HOUR_OF_DAY);
    return day.atTime(hour, hybrid.get(Calendar.MINUTE), hybrid.get(Calendar.SECOND));
  }

  /**
   * Spark ships its shifts as a table, made with older zone rules than the JVM's. For a zone whose
   * rules have changed since, only that table gives Spark's answer. Empty without Spark's jars.
   */
  private static Map<String, Shifts> readSparksShifts() {
    try (InputStream table =
        LegacyCalendar.class.getResourceAsStream("/julian-gregorian-rebase-micros.json")) {
      return table == null
          ? Map.of()
          : Maps.uniqueIndex(
              List.of(new JsonMapper().readValue(table, Shifts[].class)), Shifts::tz);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
