package kiosko.inputs.columnar;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.temporal.JulianFields;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Map;
import java.util.TimeZone;
import kiosko.inputs.file.RowFile;
import kiosko.schemas.avro.AvroTime;
import org.apache.parquet.schema.PrimitiveType;

/**
 * What the dates and timestamps of one Parquet column mean.
 *
 * <p>Spark 2 counted days in the Julian calendar before 1582, and times before 1900 by older zone
 * rules. Later releases do so on request, and say so in the footer.
 *
 * @param zone the writer's
 */
public record StoredTimes(boolean legacy, String zone) {
  public static final StoredTimes GREGORIAN = new StoredTimes(false, "UTC");

  /** The calendars agree from 1900 on. */
  public static final long FIRST_AGREED_DAY = LocalDate.of(1900, 1, 2).toEpochDay();

  public static final long MICROS_PER_DAY = 86_400_000_000L;

  /** Follows the rules by which Spark reads its own footers. */
  static StoredTimes of(Map<String, String> footer, PrimitiveType column) {
    String version = footer.get("org.apache.spark.version");
    if (version == null) {
      return GREGORIAN;
    }
    boolean legacy =
        column.getPrimitiveTypeName() == PrimitiveType.PrimitiveTypeName.INT96
            ? version.matches("([12]|3\\.0)\\..*")
                || footer.containsKey("org.apache.spark.legacyINT96")
            : version.matches("[12]\\..*") || footer.containsKey("org.apache.spark.legacyDateTime");
    return legacy
        ? new StoredTimes(true, footer.getOrDefault("org.apache.spark.timeZone", "UTC"))
        : GREGORIAN;
  }

  /** A date, or the word for an infinite one. */
  public Object date(int days) {
    if (days == Integer.MAX_VALUE || days <= -Integer.MAX_VALUE) {
      return infinite(days);
    }
    return legacy
        ? legacyWallClock(days * 86_400_000L, ZoneOffset.UTC).toLocalDate()
        : LocalDate.ofEpochDay(days);
  }

  /** An instant or a local time, or the word for an infinite one. */
  public Object timestamp(long count, AvroTime unit) {
    if (count == Long.MAX_VALUE || count <= -Long.MAX_VALUE) {
      return infinite(count);
    }
    if (legacy && (unit == AvroTime.TIMESTAMP_MICROS || unit == AvroTime.TIMESTAMP_MILLIS)) {
      long micros = unit == AvroTime.TIMESTAMP_MICROS ? count : Math.multiplyExact(count, 1000);
      return AvroTime.TIMESTAMP_MICROS.read(rebase(micros));
    }
    return unit.read(count);
  }

  /** Impala's form, which is still Spark's default: an instant as a day and its nanoseconds. */
  Object int96(int julianDay, long nanos) {
    long days = julianDay - JulianFields.JULIAN_DAY.getFrom(LocalDate.EPOCH);
    long micros = Math.addExact(Math.multiplyExact(days, MICROS_PER_DAY), nanos / 1000);
    return Instant.EPOCH
        .plus(legacy ? rebase(micros) : micros, ChronoUnit.MICROS)
        .plusNanos(nanos % 1000);
  }

  /** The instant at which today's rules show the wall-clock time that the writer meant. */
  private long rebase(long micros) {
    if (micros >= FIRST_AGREED_DAY * MICROS_PER_DAY) {
      return micros;
    }
    ZoneId writer = ZoneId.of(zone, ZoneId.SHORT_IDS);
    long seconds =
        legacyWallClock(Math.floorDiv(micros, 1000), writer).atZone(writer).toEpochSecond();
    return Math.addExact(Math.multiplyExact(seconds, 1_000_000), Math.floorMod(micros, 1_000_000));
  }

  @SuppressWarnings("JavaUtilDate") // Spark 2 used this very calendar.
  private static LocalDateTime legacyWallClock(long millis, ZoneId zone) {
    Calendar hybrid = new GregorianCalendar(TimeZone.getTimeZone(zone));
    hybrid.setTimeInMillis(millis);
    int year = hybrid.get(Calendar.YEAR);
    // Days are added, since some Julian leap days do not exist in the Gregorian calendar.
    return LocalDate.of(
            hybrid.get(Calendar.ERA) == GregorianCalendar.BC ? 1 - year : year,
            hybrid.get(Calendar.MONTH) + 1,
            1)
        .plusDays(hybrid.get(Calendar.DAY_OF_MONTH) - 1L)
        .atTime(
            hybrid.get(Calendar.HOUR_OF_DAY),
            hybrid.get(Calendar.MINUTE),
            hybrid.get(Calendar.SECOND));
  }

  /** DuckDB and PostgreSQL store infinity as the largest number. */
  private static String infinite(long sign) {
    return sign > 0 ? RowFile.INFINITY : RowFile.MINUS_INFINITY;
  }
}
