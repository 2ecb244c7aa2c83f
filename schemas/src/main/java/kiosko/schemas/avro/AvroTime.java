package kiosko.schemas.avro;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import kiosko.schemas.value.BadValueException;
import kiosko.schemas.value.Epoch;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Avro's logical types for dates and times, each of which is a count from 1970. */
public enum AvroTime implements UnaryOperator<Object> {
  DATE(ChronoUnit.DAYS),
  TIMESTAMP_MILLIS(ChronoUnit.MILLIS),
  TIMESTAMP_MICROS(ChronoUnit.MICROS),
  TIMESTAMP_NANOS(ChronoUnit.NANOS),
  LOCAL_TIMESTAMP_MILLIS(ChronoUnit.MILLIS),
  LOCAL_TIMESTAMP_MICROS(ChronoUnit.MICROS),
  LOCAL_TIMESTAMP_NANOS(ChronoUnit.NANOS);

  private final ChronoUnit unit;
  private final boolean local;

  AvroTime(ChronoUnit unit) {
    this.unit = unit;
    this.local = name().startsWith("LOCAL");
  }

  public static Optional<AvroTime> of(Schema schema) {
    LogicalType logical = schema.getLogicalType();
    String name = logical == null ? "" : logical.getName().replace('-', '_');
    return Stream.of(values()).filter(time -> time.name().equalsIgnoreCase(name)).findFirst();
  }

  /** By the name that Kafka Connect or Debezium gives the type. */
  public static Optional<AvroTime> ofConnect(@Nullable String name) {
    return Optional.ofNullable(
        switch (String.valueOf(name)) {
          case "org.apache.kafka.connect.data.Date", "io.debezium.time.Date" -> DATE;
          case "org.apache.kafka.connect.data.Timestamp" -> TIMESTAMP_MILLIS;
          case "io.debezium.time.Timestamp" -> LOCAL_TIMESTAMP_MILLIS;
          case "io.debezium.time.MicroTimestamp" -> LOCAL_TIMESTAMP_MICROS;
          case "io.debezium.time.NanoTimestamp" -> LOCAL_TIMESTAMP_NANOS;
          default -> null;
        });
  }

  /** The format that counts in the same unit. */
  public Epoch epoch() {
    return Epoch.valueOf("EPOCH_" + unit.name());
  }

  /** Zero unless it is an instant in whole microseconds. */
  public long microsPerUnit() {
    return local || this == DATE ? 0 : unit.getDuration().toNanos() / 1000;
  }

  /** Reads an Avro int or long. */
  @Override
  public Temporal apply(Object count) {
    return read(((Number) count).longValue());
  }

  public Temporal read(long count) {
    try {
      if (this == DATE) {
        return LocalDate.ofEpochDay(count);
      }
      Instant instant = Instant.EPOCH.plus(count, unit);
      return local ? LocalDateTime.ofInstant(instant, ZoneOffset.UTC) : instant;
    } catch (DateTimeException e) {
      throw new BadValueException(count + " is too far from 1970 to be a time");
    }
  }

  /** Empty if this type is too coarse for the time. */
  public OptionalLong write(ZonedDateTime time) {
    if (this == DATE) {
      LocalDate day = time.toLocalDate();
      return time.isEqual(day.atStartOfDay(time.getZone()))
          ? OptionalLong.of(day.toEpochDay())
          : OptionalLong.empty();
    }
    Instant instant = (local ? time.withZoneSameLocal(ZoneOffset.UTC) : time).toInstant();
    long nanosPerUnit = unit.getDuration().toNanos();
    if (instant.getNano() % nanosPerUnit != 0) {
      return OptionalLong.empty();
    }
    long ofSeconds =
        Math.multiplyExact(
            instant.getEpochSecond(), Duration.ofSeconds(1).toNanos() / nanosPerUnit);
    return OptionalLong.of(Math.addExact(ofSeconds, instant.getNano() / nanosPerUnit));
  }
}
