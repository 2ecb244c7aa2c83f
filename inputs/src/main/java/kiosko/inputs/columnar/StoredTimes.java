package kiosko.inputs.columnar;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.time.temporal.JulianFields;
import java.util.Map;
import kiosko.inputs.file.RowFile;
import kiosko.schemas.avro.AvroTime;
import org.apache.parquet.schema.PrimitiveType;

/**
 * What the dates and timestamps of one Parquet column mean.
 *
 * @param legacy whether they are in the {@link LegacyCalendar}, as the file's footer tells
 * @param zone the writer's
 */
record StoredTimes(boolean legacy, String zone) {
  static final StoredTimes GREGORIAN = new StoredTimes(false, "UTC");

  /** The calendars agree from 1900 on. */
  static final long FIRST_AGREED_DAY = LocalDate.of(1900, 1, 2).toEpochDay();

  static final long MICROS_PER_DAY = 86_400_000_000L;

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
  Object date(int days) {
    if (days == Integer.MAX_VALUE || days <= -Integer.MAX_VALUE) {
      return infinite(days);
    }
    return legacy ? LegacyCalendar.date(days) : LocalDate.ofEpochDay(days);
  }

  /** An instant or a local time, or the word for an infinite one. */
  Object timestamp(long count, AvroTime unit) {
    if (count == Long.MAX_VALUE || count <= -Long.MAX_VALUE) {
      return infinite(count);
    }
    if (legacy && (unit == AvroTime.TIMESTAMP_MICROS || unit == AvroTime.TIMESTAMP_MILLIS)) {
      long micros = unit == AvroTime.TIMESTAMP_MICROS ? count : Math.multiplyExact(count, 1000);
      return AvroTime.TIMESTAMP_MICROS.read(LegacyCalendar.rebase(zone, micros));
    }
    return unit.read(count);
  }

  /** Impala's form, which is still Spark's default: an instant as a day and its nanoseconds. */
  Object int96(ByteBuffer littleEndian) {
    long nanos = littleEndian.getLong(0);
    long days = littleEndian.getInt(Long.BYTES) - JulianFields.JULIAN_DAY.getFrom(LocalDate.EPOCH);
    long micros = Math.addExact(Math.multiplyExact(days, MICROS_PER_DAY), nanos / 1000);
    return Instant.EPOCH
        .plus(legacy ? LegacyCalendar.rebase(zone, micros) : micros, ChronoUnit.MICROS)
        .plusNanos(nanos % 1000);
  }

  /** DuckDB and PostgreSQL store infinity as the largest number. */
  private static String infinite(long sign) {
    return sign > 0 ? RowFile.INFINITY : RowFile.MINUS_INFINITY;
  }
}
