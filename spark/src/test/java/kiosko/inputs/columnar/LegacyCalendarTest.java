package kiosko.inputs.columnar;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Random;
import java.util.TimeZone;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import kiosko.schemas.avro.AvroTime;
import org.apache.spark.sql.catalyst.util.RebaseDateTime;
import org.apache.spark.sql.catalyst.util.RebaseDateTime$;
import org.junit.jupiter.api.Test;

/** Compares the legacy calendar of {@code inputs}, which has no Spark, with Spark's own. */
class LegacyCalendarTest {
  private static final long DAY = 86_400;
  private static final long MICROS = 1_000_000;
  private static final long YEAR_1900 = Instant.parse("1900-01-01T00:00:00Z").getEpochSecond();
  private static final long YEAR_1 = Instant.parse("0001-01-01T00:00:00Z").getEpochSecond();
  private static final List<String> ZONES =
      Stream.concat(
              Stream.of(TimeZone.getAvailableIDs()),
              Stream.of("Z", "+01:00", "GMT+05:30", "UTC-3", "No/Such_Zone"))
          .toList();

  private final Random random = new Random(1582);

  @Test
  void everyDateIsSparks() {
    StoredTimes times = new StoredTimes(true, "UTC");
    // Each day since 500 BC, and a sample of all earlier ones.
    IntStream days =
        IntStream.concat(
            IntStream.range(-900_000, 0), random.ints(50_000, -Integer.MAX_VALUE + 1, -900_000));

    assertThat(days.filter(day -> !times.date(day).equals(sparksDate(day))).limit(5)).isEmpty();
  }

  @Test
  void aTimestampIsSparksInEveryZone() {
    for (String zone : ZONES) {
      StoredTimes times = new StoredTimes(true, zone);
      LongStream wrong =
          seconds(zone)
              .map(second -> second * MICROS + (random.nextBoolean() ? 0 : random.nextLong(MICROS)))
              .filter(
                  micros ->
                      !times
                          .timestamp(micros, AvroTime.TIMESTAMP_MICROS)
                          .equals(sparksInstant(zone, micros)));

      assertThat(wrong.limit(5)).as("microseconds in %s", zone).isEmpty();
    }
  }

  @Test
  void withoutSparksTableAShiftIsTheOneThatSparkComputes() {
    for (String zone : ZONES) {
      LongStream wrong =
          seconds(zone)
              .filter(second -> second < YEAR_1900)
              .filter(
                  second -> LegacyCalendar.computeShift(zone, second) != sparksShift(zone, second));

      assertThat(wrong.limit(5)).as("seconds in %s", zone).isEmpty();
    }
  }

  /** Random times, and those around each moment at which either calendar does something odd. */
  private LongStream seconds(String zone) {
    TimeZone legacy = TimeZone.getTimeZone(zone);
    LongStream marchFirsts =
        IntStream.rangeClosed(-4, 19)
            .mapToLong(century -> midnight(legacy, century * 100, Calendar.MARCH, 1));
    LongStream transitions =
        legacy.toZoneId().getRules().getTransitions().stream()
            // When the legacy clock, which keeps one offset, shows each side of the transition.
            .flatMap(change -> Stream.of(change.getDateTimeBefore(), change.getDateTimeAfter()))
            .mapToLong(clock -> clock.toEpochSecond(ZoneOffset.UTC) - legacy.getRawOffset() / 1000)
            .filter(second -> second < YEAR_1900 + 2 * DAY);
    LongStream ends =
        LongStream.of(
            midnight(legacy, 1, Calendar.JANUARY, 1),
            midnight(legacy, 1582, Calendar.OCTOBER, 15),
            midnight(legacy, 1900, Calendar.JANUARY, 1),
            YEAR_1900);
    return Stream.of(
            marchFirsts.flatMap(second -> around(second, 4)),
            LongStream.concat(transitions, ends).flatMap(second -> around(second, 60)),
            random.longs(200, YEAR_1, YEAR_1900),
            random.longs(50, Long.MIN_VALUE / MICROS / 2, YEAR_1))
        .flatMapToLong(part -> part);
  }

  private LongStream around(long second, int samples) {
    return Stream.of(
            LongStream.of(-DAY - 1, -DAY, -1, 0, 1, DAY),
            random.longs(samples, -3600, 3600),
            random.longs(samples, -2 * DAY, 2 * DAY))
        .flatMapToLong(offsets -> offsets.map(offset -> second + offset));
  }

  private static long midnight(TimeZone zone, int isoYear, int month, int day) {
    Calendar hybrid = new GregorianCalendar(isoYear, month, day);
    hybrid.setTimeZone(zone);
    return hybrid.getTimeInMillis() / 1000;
  }

  private static LocalDate sparksDate(int day) {
    return LocalDate.ofEpochDay(RebaseDateTime.rebaseJulianToGregorianDays(day));
  }

  private static Object sparksInstant(String zone, long micros) {
    return AvroTime.TIMESTAMP_MICROS.read(
        RebaseDateTime.rebaseJulianToGregorianMicros(zone, micros));
  }

  private static long sparksShift(String zone, long second) {
    return RebaseDateTime$.MODULE$.rebaseJulianToGregorianMicros(
                TimeZone.getTimeZone(zone), second * MICROS)
            / MICROS
        - second;
  }
}
