package kiosko.schemas.value;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The formats in which a time is a number: a count of some unit from a fixed day. */
public enum Epoch {
  EPOCH_SECONDS(ChronoUnit.SECONDS),
  EPOCH_MILLIS(ChronoUnit.MILLIS),
  EPOCH_MICROS(ChronoUnit.MICROS),
  EPOCH_NANOS(ChronoUnit.NANOS),
  EPOCH_DAYS(ChronoUnit.DAYS),
  /** A spreadsheet's days, with the time of day as the fraction, in no zone. */
  EXCEL_SERIAL(ChronoUnit.DAYS);

  private static final BigDecimal NANOS_PER_SECOND = BigDecimal.valueOf(1_000_000_000);
  private static final BigDecimal SECONDS_PER_DAY = BigDecimal.valueOf(86_400);
  private static final LocalDate EXCEL_ZERO = LocalDate.of(1899, 12, 30);
  // Excel counts a 29 February 1900, which did not exist.
  private static final int EXCEL_LEAP_DAY = 60;
  // With fewer places, a serial cannot tell milliseconds apart.
  private static final int EXCEL_PLACES_FOR_MILLIS = 9;
  // No number falls within these years in two formats.
  private static final int FIRST_LIKELY_YEAR = 1990;
  private static final int LAST_LIKELY_YEAR = 2059;

  private final ChronoUnit unit;

  Epoch(ChronoUnit unit) {
    this.unit = unit;
  }

  /** Empty for a date pattern, or for no format. */
  public static Optional<Epoch> named(@Nullable String format) {
    return Stream.of(values()).filter(epoch -> epoch.toString().equals(format)).findFirst();
  }

  /** The format in which this number is a time from 1990 to 2059, if there is one. */
  public static Optional<Epoch> likelyFor(BigDecimal count) {
    return Stream.of(values()).filter(epoch -> epoch.givesLikelyYear(count)).findFirst();
  }

  /** Throws {@link ArithmeticException} or {@link DateTimeException} if the count is no time. */
  public Temporal read(BigDecimal count) {
    if (this == EXCEL_SERIAL) {
      return readSerial(count);
    }
    if (this == EPOCH_DAYS) {
      return LocalDate.ofEpochDay(count.longValueExact());
    }
    if (count.scale() == 0) {
      return Instant.EPOCH.plus(count.longValueExact(), unit);
    }
    BigDecimal nanos = count.multiply(nanosPerUnit()).setScale(0, RoundingMode.FLOOR);
    BigDecimal[] seconds = nanos.divideAndRemainder(NANOS_PER_SECOND);
    return Instant.ofEpochSecond(seconds[0].longValueExact(), seconds[1].longValueExact());
  }

  /** The count that {@link #read} takes for this time. */
  public BigDecimal write(ZonedDateTime time) {
    if (this == EPOCH_DAYS) {
      return BigDecimal.valueOf(time.toLocalDate().toEpochDay());
    }
    if (this == EXCEL_SERIAL) {
      long days = ChronoUnit.DAYS.between(EXCEL_ZERO, time.toLocalDate());
      return BigDecimal.valueOf(time.toLocalTime().toNanoOfDay())
          .divide(nanosPerUnit(), 11, RoundingMode.HALF_UP)
          .add(BigDecimal.valueOf(days <= EXCEL_LEAP_DAY ? days - 1 : days));
    }
    return BigDecimal.valueOf(time.toEpochSecond())
        .multiply(NANOS_PER_SECOND)
        .add(BigDecimal.valueOf(time.getNano()))
        .divide(nanosPerUnit());
  }

  /** As a pipeline file spells it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  private BigDecimal nanosPerUnit() {
    return BigDecimal.valueOf(unit.getDuration().toNanos());
  }

  private boolean givesLikelyYear(BigDecimal count) {
    try {
      Temporal time = read(count);
      int year =
          (time instanceof Instant instant ? instant.atOffset(ZoneOffset.UTC) : time)
              .get(ChronoField.YEAR);
      return FIRST_LIKELY_YEAR <= year && year <= LAST_LIKELY_YEAR;
    } catch (ArithmeticException | DateTimeException e) {
      return false;
    }
  }

  private static Temporal readSerial(BigDecimal serial) {
    BigDecimal whole = serial.setScale(0, RoundingMode.FLOOR);
    long days = whole.longValueExact();
    if (days < 1 || days == EXCEL_LEAP_DAY) {
      throw new DateTimeException("no day has this serial");
    }
    LocalDate day = EXCEL_ZERO.plusDays(days < EXCEL_LEAP_DAY ? days + 1 : days);
    int places = serial.scale() < EXCEL_PLACES_FOR_MILLIS ? 0 : 3;
    BigDecimal seconds =
        serial.subtract(whole).multiply(SECONDS_PER_DAY).setScale(places, RoundingMode.HALF_UP);
    return day.atStartOfDay().plusNanos(seconds.multiply(NANOS_PER_SECOND).longValueExact());
  }
}
