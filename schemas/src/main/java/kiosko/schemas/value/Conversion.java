package kiosko.schemas.value;

import static kiosko.schemas.text.Text.format;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.Locale;
import kiosko.schemas.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * Turns a value, as a record or a file holds it, into its field's type, or says why it does not
 * fit. Only a double read as a decimal is rounded; any other loss is refused.
 */
public final class Conversion {
  private static final Instant EARLIEST = Instant.parse("0001-01-01T00:00:00Z");
  private static final Instant LATEST = Instant.parse("+10000-01-02T00:00:00Z");
  private static final int LONGEST_NUMBER = 400;
  private static final double EXACT_IN_A_DOUBLE = 1e15;

  private final Field field;
  private final ValueType type;
  private final ZoneId zone;
  private final TimeText timeText;
  private final double scaleFactor;

  public Conversion(Field field, ZoneId zone) {
    this.field = field;
    this.type = field.type();
    this.zone = zone;
    this.timeText = TimeText.of(field);
    this.scaleFactor = Math.pow(10, type.scale());
  }

  /** Null stays null where the field allows it. */
  public @Nullable Object applyNullable(@Nullable Object value) {
    if (value == null && !field.nullable()) {
      throw BadValueException.missing(field);
    }
    return value == null ? null : apply(value);
  }

  public Object apply(Object value) {
    try {
      return switch (type.kind()) {
        case STRING -> value instanceof BigDecimal number ? plain(number) : value.toString();
        case INT -> value instanceof Integer ? value : (Object) exact(value).intValueExact();
        case LONG -> value instanceof Long ? value : (Object) exact(value).longValueExact();
        case DOUBLE -> finite(value instanceof Double number ? number : exact(value).doubleValue());
        case DECIMAL -> decimal(value);
        case BOOLEAN -> bool(value);
        case DATE -> date(time(value));
        case TIMESTAMP -> timestamp(time(value));
      };
    } catch (ArithmeticException | NumberFormatException | DateTimeException e) {
      throw misfit(value);
    }
  }

  public BadValueException misfit(Object value) {
    String hint = "";
    if (field.timeFormat() != null) {
      hint = " in the format " + field.timeFormat();
    } else if (type.isTime()) {
      hint = " (if it is one, give the field a format: a date pattern, or epoch_millis)";
    }
    return new BadValueException(
        format(
            "%s is %s, which does not fit the type %s%s",
            field.name(), Text.quoted(value), type, hint));
  }

  private static String plain(BigDecimal number) {
    return exact(number).toPlainString();
  }

  private static BigDecimal exact(Object value) {
    BigDecimal number;
    if (value instanceof BigDecimal decimal) {
      number = decimal;
    } else if (value instanceof Integer || value instanceof Long) {
      number = BigDecimal.valueOf(((Number) value).longValue());
    } else if (value.toString().length() <= LONGEST_NUMBER) {
      number = new BigDecimal(value.toString().strip());
    } else {
      throw new NumberFormatException();
    }
    // 1e999999999 is a few bytes to send and gigabytes to expand.
    if (Math.abs((long) number.scale()) > LONGEST_NUMBER) {
      throw new ArithmeticException();
    }
    return number;
  }

  private static double finite(double number) {
    if (!Double.isFinite(number)) {
      throw new ArithmeticException();
    }
    return number;
  }

  private BigDecimal decimal(Object value) {
    BigDecimal number;
    if (value instanceof Double real) {
      number = rounded(real);
    } else {
      RoundingMode rounding =
          value instanceof Float ? RoundingMode.HALF_UP : RoundingMode.UNNECESSARY;
      number = exact(value).setScale(type.scale(), rounding);
    }
    if (number.precision() > type.precision()) {
      throw new ArithmeticException();
    }
    return number;
  }

  private BigDecimal rounded(double value) {
    // A price is nearly always the double nearest to a short decimal, found here without printing
    // it.
    double unscaled = Math.rint(value * scaleFactor);
    if (Math.abs(unscaled) < EXACT_IN_A_DOUBLE
        && type.scale() <= 15
        && unscaled / scaleFactor == value) {
      return BigDecimal.valueOf((long) unscaled, type.scale());
    }
    return BigDecimal.valueOf(value).setScale(type.scale(), RoundingMode.HALF_UP);
  }

  private Boolean bool(Object value) {
    return switch (value.toString().toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "1" -> true;
      case "false", "f", "no", "n", "0" -> false;
      default -> throw misfit(value);
    };
  }

  private Temporal time(Object value) {
    if (value instanceof Temporal time) {
      return time;
    }
    return Field.EPOCH_MILLIS.equals(field.timeFormat())
        ? Instant.ofEpochMilli(exact(value).longValueExact())
        : timeText.parse(value.toString().strip());
  }

  private LocalDate date(Temporal time) {
    LocalDate date =
        time instanceof Instant instant ? LocalDate.ofInstant(instant, zone) : LocalDate.from(time);
    inRange(date.atStartOfDay().toInstant(ZoneOffset.UTC));
    return date;
  }

  private Instant timestamp(Temporal time) {
    if (time instanceof LocalDate date) {
      return inRange(date.atStartOfDay(zone).toInstant());
    }
    Instant instant =
        time instanceof LocalDateTime local ? local.atZone(zone).toInstant() : Instant.from(time);
    return inRange(instant.truncatedTo(ChronoUnit.MICROS));
  }

  private static Instant inRange(Instant instant) {
    if (instant.isBefore(EARLIEST) || instant.isAfter(LATEST)) {
      throw new DateTimeException("outside the years 1 to 9999");
    }
    return instant;
  }
}
