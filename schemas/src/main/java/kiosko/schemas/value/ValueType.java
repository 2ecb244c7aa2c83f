package kiosko.schemas.value;

import static kiosko.core.text.Text.format;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The type of a column. Precision and scale are zero unless it is a decimal. */
public record ValueType(Kind kind, int precision, int scale) implements Serializable {
  /** Each kind's values are held as one Java class. */
  public enum Kind {
    STRING(String::valueOf),
    INT(Integer::valueOf),
    LONG(Long::valueOf),
    DOUBLE(Double::valueOf),
    DECIMAL(BigDecimal::new),
    BOOLEAN(Boolean::valueOf),
    DATE(LocalDate::parse),
    TIMESTAMP(Instant::parse);

    @SuppressWarnings("ImmutableEnumChecker") // Method references hold no state.
    private final Function<String, Object> fromCanonical;

    Kind(Function<String, Object> fromCanonical) {
      this.fromCanonical = fromCanonical;
    }

    /** The inverse of {@code toString} on this kind's Java class. */
    public Object fromCanonical(String text) {
      return fromCanonical.apply(text);
    }
  }

  public static final List<String> NAMES =
      Stream.of(Kind.values()).map(kind -> kind.name().toLowerCase(Locale.ROOT)).toList();
  public static final ValueType STRING = of(Kind.STRING);

  public static final int MAX_PRECISION = 38;
  private static final Pattern DECIMAL = Pattern.compile("decimal\\((\\d{1,2}),(\\d{1,2})\\)");

  public static ValueType of(Kind kind) {
    return kind == Kind.DECIMAL ? decimal(18, 6) : new ValueType(kind, 0, 0);
  }

  public static ValueType decimal(int precision, int scale) {
    return new ValueType(Kind.DECIMAL, precision, scale);
  }

  public static Optional<ValueType> parse(String text) {
    String name = text.replace(" ", "").toLowerCase(Locale.ROOT);
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      int precision = Integer.parseInt(decimal.group(1));
      int scale = Integer.parseInt(decimal.group(2));
      boolean valid = precision >= Math.max(1, scale) && precision <= MAX_PRECISION;
      return valid ? Optional.of(decimal(precision, scale)) : Optional.empty();
    }
    return NAMES.contains(name)
        ? Optional.of(of(Kind.valueOf(name.toUpperCase(Locale.ROOT))))
        : Optional.empty();
  }

  public boolean isWholeNumber() {
    return kind == Kind.INT || kind == Kind.LONG;
  }

  public boolean isNumber() {
    return isWholeNumber() || kind == Kind.DOUBLE || kind == Kind.DECIMAL;
  }

  /** A decimal whose digits fit in a long. */
  public boolean isShortDecimal() {
    return kind == Kind.DECIMAL && precision <= 18;
  }

  public boolean isTime() {
    return kind == Kind.DATE || kind == Kind.TIMESTAMP;
  }

  @Override
  public String toString() {
    return kind == Kind.DECIMAL
        ? format("decimal(%d,%d)", precision, scale)
        : kind.name().toLowerCase(Locale.ROOT);
  }
}
