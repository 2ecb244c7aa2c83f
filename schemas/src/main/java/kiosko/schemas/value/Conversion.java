package kiosko.schemas.value;

import com.google.common.math.LongMath;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.Locale;
import java.util.Set;
import kiosko.core.text.Text;
import org.jspecify.annotations.Nullable;

/**
 * Turns a value, as a record or a file holds it, into its field's type, or says why it does not
 * fit. Only a double's noise and a time's digits below a microsecond are dropped.
 */
public final class Conversion {
  /** Ends the detail of a record that lacks a field. */
  public static final String NO_VALUE = ", but has no value";

  /** From a method that takes a primitive: the value needs {@link #apply}, which may refuse it. */
  public static final long NOT_PLAIN = Long.MIN_VALUE;

  // The years 1 to 9999 in any zone.
  private static final Instant EARLIEST = Instant.parse("0000-12-31T00:00:00Z");
  private static final Instant LATEST = Instant.parse("+10000-01-02T00:00:00Z");
  private static final Instant FEBRUARY_1970 = Instant.parse("1970-02-01T00:00:00Z");

  /** What the pipeline uses a field for. Each role rules out some values of the field's type. */
  public enum Role {
    /** Never null or truncated, since different orders would then look like duplicates. */
    PART_OF_ID,
    /** As {@link #PART_OF_ID}, and never empty either. */
    WHOLE_ID,
    /** Never null, since the order of two changes would be unknown. */
    VERSION,
    /** Never in January 1970, which shows that an epoch count is in another unit. */
    ORDER_TIME
  }

  private final Field field;
  private final ValueType type;
  private final ZoneId zone;
  private final boolean isWholeId;
  private final boolean isId;
  private final boolean isOrderTime;
  private final boolean isVersion;
  private final @Nullable DecimalEncoding encoding;
  private final @Nullable Epoch epoch;
  private final TimeText timeText;
  private final long unscaledLimit;

  /** {@code zone} is the pipeline's, which the field's own overrides. */
  public Conversion(Field field, ZoneId zone) {
    this(field, zone, Set.of());
  }

  public Conversion(Field field, ZoneId zone, Set<Role> roles) {
    this.field = field;
    this.type = field.type();
    this.unscaledLimit = LongMath.saturatedPow(10, type.precision());
    this.zone = field.zoneOr(zone);
    this.isWholeId = roles.contains(Role.WHOLE_ID);
    this.isId = isWholeId || roles.contains(Role.PART_OF_ID);
    this.isOrderTime = roles.contains(Role.ORDER_TIME);
    this.epoch = Epoch.named(field.format()).orElse(null);
    this.isVersion = roles.contains(Role.VERSION);
    this.encoding = DecimalEncoding.named(field.format()).orElse(null);
    this.timeText =
        new TimeText(epoch == null && encoding == null ? field.format() : null, this.zone);
  }

  public Field field() {
    return field;
  }

  /** Gives null for null and for {@link NullWords}, if the field is nullable. */
  public @Nullable Object applyNullable(@Nullable Object value) {
    if (value != null && !(value instanceof String text && isNull(text))) {
      return apply(value);
    }
    if (isId || isVersion || !field.nullable()) {
      String why =
          isVersion
              ? " is part of the version"
              : field.nullable() ? " is part of the id" : " is required";
      String source =
          field.origin() == Field.Origin.HEADER
              ? ", from the header spelled exactly " + field.from().get(0) + ","
              : "";
      throw new BadValueException(field.name() + source + why + NO_VALUE);
    }
    return null;
  }

  /** Some words for null are base64 too. */
  private boolean isNull(String text) {
    return encoding == DecimalEncoding.BASE64 ? text.isEmpty() : NullWords.isNull(text, type);
  }

  public Object apply(Object value) {
    try {
      return switch (type.kind()) {
        case STRING -> text(value);
        case INT ->
            value instanceof Integer ? value : (Object) Math.toIntExact(Numbers.toLong(value));
        case LONG -> value instanceof Long ? value : (Object) Numbers.toLong(value);
        case DOUBLE -> Numbers.toDouble(value);
        case DECIMAL ->
            Numbers.toDecimal(
                encoding == null ? value : encoding.read(value, field),
                type.precision(),
                type.scale());
        case BOOLEAN -> value instanceof Boolean ? value : bool(value);
        case DATE -> date(time(value));
        case TIMESTAMP -> timestamp(time(value));
      };
    } catch (ArithmeticException | NumberFormatException | DateTimeException e) {
      throw mismatch(value);
    }
  }

  /**
   * For a decimal field: the unscaled value that {@link #apply} would give, with no object made.
   */
  public long unscaled(double value) {
    long unscaled = Numbers.unscaled(value, type.scale());
    return ifPlain(unscaled);
  }

  /** The same from text such as 19.99. */
  public long unscaled(char[] text, int start, int length) {
    return ifPlain(Numbers.unscaled(text, start, length, type.scale()));
  }

  private long ifPlain(long unscaled) {
    return encoding == null && Math.abs(unscaled) < unscaledLimit ? unscaled : NOT_PLAIN;
  }

  /** A timestamp's microseconds from a count of some unit since 1970, or {@link #NOT_PLAIN}. */
  public static long micros(long count, long microsPerUnit) {
    double seconds = (double) count * (double) microsPerUnit * 1e-6;
    boolean isWellWithin =
        seconds > EARLIEST.getEpochSecond() + 1 && seconds < LATEST.getEpochSecond() - 1;
    return isWellWithin ? count * microsPerUnit : NOT_PLAIN;
  }

  /** A timestamp field's microseconds from ISO text with an offset, or {@link #NOT_PLAIN}. */
  public long micros(char[] text, int start, int length) {
    long micros =
        type.kind() == ValueType.Kind.TIMESTAMP && field.format() == null
            ? IsoTimes.micros(text, start, length)
            : NOT_PLAIN;
    return micros == NOT_PLAIN ? NOT_PLAIN : micros(micros, 1);
  }

  public BadValueException mismatch(Object value) {
    String inFormat = field.format() == null ? "" : " in the format " + field.format();
    return refusal(value, "which does not fit the type " + type + inFormat + advice(value));
  }

  private BadValueException refusal(Object value, String why) {
    return new BadValueException("%s is %s, %s", field.name(), Text.quoted(value), why);
  }

  private String advice(Object value) {
    if (type.kind() == ValueType.Kind.DECIMAL
        && (value instanceof Double || value instanceof Float)
        && Double.isFinite(((Number) value).doubleValue())) {
      return " (to round it, read it as a double and use round under columns)";
    }
    if (type.kind() == ValueType.Kind.DECIMAL
        && encoding == null
        && value.toString().matches("(?:[A-Za-z0-9+/]{4}){0,5}[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}")
        && !value.toString().matches("[a-z]+|[+\\d]+")) {
      return " (if Kafka Connect wrote it, give the field format: base64)";
    }
    if (!type.isTime() || value instanceof Temporal) {
      return "";
    }
    try {
      return Epoch.likelyFor(Numbers.exact(value))
          .map(likely -> " (by its size, it needs format: " + likely + ")")
          .orElseGet(this::patternAdvice);
    } catch (ArithmeticException | NumberFormatException notANumber) {
      return patternAdvice();
    }
  }

  private String patternAdvice() {
    return field.format() == null
        ? " (if it is one, give the field a format, such as dd/MM/yyyy HH:mm)"
        : "";
  }

  private String text(Object value) {
    if (value instanceof BigDecimal number) {
      return Numbers.exact(number).toPlainString();
    }
    String text = value.toString();
    if (isWholeId && text.isEmpty()) {
      throw new BadValueException(field.name() + " is the id, but is empty");
    }
    // UTF-8 cannot hold a lone surrogate, so different texts would be stored as the same.
    if (hasLoneSurrogate(text)) {
      throw refusal(value, "which has half of a surrogate pair, and so is not Unicode text");
    }
    return text;
  }

  private static boolean hasLoneSurrogate(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))
          && Character.isBmpCodePoint(text.codePointAt(i++))) {
        return true;
      }
    }
    return false;
  }

  private Boolean bool(Object value) {
    return switch (value.toString().strip().toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "1" -> true;
      case "false", "f", "no", "n", "0" -> false;
      default -> throw mismatch(value);
    };
  }

  private Temporal time(Object value) {
    Temporal time = value instanceof Temporal given ? given : parseTime(value);
    if (isId
        && time.isSupported(ChronoField.NANO_OF_SECOND)
        && time.get(ChronoField.NANO_OF_SECOND) % 1000 != 0
        && type.kind() == ValueType.Kind.TIMESTAMP) {
      throw refusal(
          value, "which is finer than the microsecond that an id can hold. Read it as a string");
    }
    return time;
  }

  private Temporal parseTime(Object value) {
    if (epoch == null) {
      try {
        return timeText.parse(value.toString().strip());
      } catch (BadValueException ambiguous) {
        throw refusal(value, "but " + ambiguous.detail());
      }
    }
    Temporal time = epoch.read(Numbers.exact(value));
    if (isOrderTime && isInJanuary1970(time)) {
      throw refusal(value, "which as " + epoch + " is in January 1970" + advice(value));
    }
    return time;
  }

  private static boolean isInJanuary1970(Temporal time) {
    Instant instant = withOffset(time).toInstant();
    return !instant.isBefore(Instant.EPOCH) && instant.isBefore(FEBRUARY_1970);
  }

  /**
   * A program that has no type for dates writes one as its midnight: in UTC, as Kafka Connect and
   * JavaScript do, or with its own offset. If the field has its own timezone, the value is always
   * read as an instant in that zone.
   */
  private LocalDate date(Temporal time) {
    OffsetDateTime given = withOffset(time);
    boolean isInstant =
        (time instanceof Instant || time instanceof OffsetDateTime)
            && (field.timezone() != null || !given.toLocalTime().equals(LocalTime.MIDNIGHT));
    LocalDate date = isInstant ? given.atZoneSameInstant(zone).toLocalDate() : given.toLocalDate();
    if (date.getYear() < 1 || date.getYear() > 9999) {
      throw new DateTimeException("outside the years 1 to 9999");
    }
    return date;
  }

  /** A value without an offset gets UTC, which keeps its date and its time of day. */
  private static OffsetDateTime withOffset(Temporal time) {
    if (time instanceof LocalDate date) {
      return date.atStartOfDay().atOffset(ZoneOffset.UTC);
    }
    if (time instanceof LocalDateTime local) {
      return local.atOffset(ZoneOffset.UTC);
    }
    return time instanceof Instant instant
        ? instant.atOffset(ZoneOffset.UTC)
        : OffsetDateTime.from(time);
  }

  private Instant timestamp(Temporal time) {
    Temporal timed = time instanceof LocalDate date ? date.atStartOfDay(zone) : time;
    Instant instant =
        Instant.from(timed instanceof LocalDateTime local ? local.atZone(zone) : timed);
    if (instant.isBefore(EARLIEST) || instant.isAfter(LATEST)) {
      throw new DateTimeException("outside the years 1 to 9999");
    }
    return instant.truncatedTo(ChronoUnit.MICROS);
  }
}
