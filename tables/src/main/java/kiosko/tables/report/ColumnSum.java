package kiosko.tables.report;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.abs;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * The sum of one column, for each group and in all.
 *
 * <p>Doubles are added as decimals, so that no error piles up, and shown to the digits that a
 * double can be trusted with. Those too large for a decimal are added as doubles, scaled down so
 * that the sum cannot overflow.
 */
final class ColumnSum {
  private static final double MAX_AS_DECIMAL = 1e10;
  private static final double SCALE_DOWN = 0x1p64;
  private static final int DIGITS_OF_A_DOUBLE = 14;
  private static final int MIN_PLACES = 2;
  private static final int BITS_IN_A_THIRD = 20;
  private static final int MAX_SCALE_IN_LONGS = 12;

  /** The column that is true of one row of each order in a group. */
  static final String ONCE = "once an order";

  private enum Part {
    EXACT,
    LARGE,
    MAGNITUDE,
    NULLS,
    NOT_FINITE
  }

  private final String figure;
  private final String column;
  private final ValueType type;
  private final boolean ofItem;

  /** {@code figure} is the sum's name in the report. A non-numeric column has null sums. */
  ColumnSum(String figure, String column, ValueType type, boolean ofItem) {
    this.ofItem = ofItem;
    this.figure = figure;
    this.column = column;
    this.type = type;
  }

  /** The aggregates over the rows of {@code enriched}. */
  Stream<Column> ofRows() {
    return Stream.of(Part.values())
        .map(
            part ->
                (part == Part.EXACT && fitsLongs() ? sumInLongs() : sum(term(part)))
                    .as(name(part)));
  }

  /** The same aggregates, over the results of {@link #ofRows}. */
  Stream<Column> ofGroups() {
    return Stream.of(Part.values()).map(part -> sum(name(part)).as(name(part)));
  }

  /** Sorts groups as their sums do. */
  Column rank() {
    Column exact = col(name(Part.EXACT));
    Column scaled = exact.cast(DataTypes.DoubleType).divide(SCALE_DOWN);
    Column large = col(name(Part.LARGE));
    return isDouble() ? coalesce(scaled.plus(large), scaled, large) : exact;
  }

  /** The sum in each row, the last of which is the total, all with one number of places. */
  List<@Nullable BigDecimal> read(List<Row> rows) {
    Row total = rows.get(rows.size() - 1);
    List<@Nullable BigDecimal> sums = new ArrayList<>();
    int places = isDouble() ? MIN_PLACES : Math.min(MIN_PLACES, type.scale());
    for (Row row : rows) {
      BigDecimal sum = isDouble() ? sumOfDoubles(row, total) : number(row, Part.EXACT);
      places = sum == null ? places : Math.max(places, sum.stripTrailingZeros().scale());
      sums.add(sum);
    }
    int scale = places;
    sums.replaceAll(sum -> sum == null ? null : sum.setScale(scale, RoundingMode.UNNECESSARY));
    return sums;
  }

  /** Says how many orders the sum leaves out, and why. */
  Stream<String> notes(Row total) {
    return Stream.concat(
        note(total, Part.NULLS, "null"), note(total, Part.NOT_FINITE, "NaN or infinite"));
  }

  private Stream<String> note(Row total, Part part, String value) {
    return Stream.ofNullable(number(total, part))
        .map(count -> counted(count.longValue(), ofItem ? "item" : "order"))
        .map(orders -> format("%s is %s in %s, which its sum leaves out.", column, value, orders));
  }

  /**
   * Spark would add each value as a BigDecimal. Thirds of its 60 bits add up in longs, which have
   * room for trillions of them.
   */
  private Column sumInLongs() {
    Column rest = SparkTypes.unscaled(value());
    Column total = lit(BigDecimal.ZERO);
    for (int shift = 0; shift <= 2 * BITS_IN_A_THIRD; shift += BITS_IN_A_THIRD) {
      Column shifted = functions.shiftright(rest, shift);
      Column third =
          shift == 2 * BITS_IN_A_THIRD ? shifted : shifted.bitwiseAND((1L << BITS_IN_A_THIRD) - 1);
      total =
          total.plus(
              sum(third)
                  .cast(DataTypes.createDecimalType(19, 0))
                  .multiply(lit(BigDecimal.valueOf(1L << shift, type.scale()))));
    }
    return total.cast(DataTypes.createDecimalType(type.precision() + 10, type.scale()));
  }

  /** With more places, Spark would round as it adds the thirds. */
  private boolean fitsLongs() {
    return type.isShortDecimal() && type.scale() <= MAX_SCALE_IN_LONGS;
  }

  private Column counts() {
    return ofItem ? col(Pipeline.ITEM_INDEX).isNotNull() : col(ONCE);
  }

  private Column value() {
    return when(counts(), SparkTypes.column(column));
  }

  private Column term(Part part) {
    Column none = lit(null).cast(DataTypes.LongType);
    if (!type.isNumber()) {
      return none;
    }
    Column value = value();
    Column isNull = counts().and(value.isNull());
    if (!isDouble()) {
      return part == Part.EXACT ? value : part == Part.NULLS ? when(isNull, 1) : none;
    }
    // In Spark, NaN is greater than infinity.
    Column finite = abs(value).lt(Double.POSITIVE_INFINITY);
    Column small = abs(value).lt(MAX_AS_DECIMAL);
    return switch (part) {
      case EXACT -> when(small, value.cast(DataTypes.createDecimalType(28, 18)));
      case LARGE -> when(finite.and(functions.not(small)), value.divide(SCALE_DOWN));
      case MAGNITUDE -> when(finite, abs(value).divide(SCALE_DOWN));
      case NULLS -> when(isNull, 1);
      case NOT_FINITE -> when(functions.not(finite), 1);
    };
  }

  /** Rounds by the sum of the magnitudes, since terms that cancel still leave their errors. */
  private @Nullable BigDecimal sumOfDoubles(Row row, Row total) {
    BigDecimal own = scaledUp(row, Part.MAGNITUDE);
    BigDecimal all = scaledUp(total, Part.MAGNITUDE);
    if (own == null || all == null) {
      return null;
    }
    BigDecimal sum =
        requireNonNullElse(number(row, Part.EXACT), BigDecimal.ZERO)
            .add(requireNonNullElse(scaledUp(row, Part.LARGE), BigDecimal.ZERO));
    int places = Math.min(trustedPlaces(own), Math.max(MIN_PLACES, trustedPlaces(all)));
    return sum.setScale(places, RoundingMode.HALF_EVEN);
  }

  private static int trustedPlaces(BigDecimal magnitude) {
    return DIGITS_OF_A_DOUBLE - (magnitude.precision() - magnitude.scale());
  }

  private @Nullable BigDecimal scaledUp(Row row, Part part) {
    Double scaled = row.getAs(name(part));
    return scaled == null ? null : new BigDecimal(scaled).multiply(new BigDecimal(SCALE_DOWN));
  }

  private @Nullable BigDecimal number(Row row, Part part) {
    Object value = row.getAs(name(part));
    return value == null ? null : new BigDecimal(value.toString());
  }

  private boolean isDouble() {
    return type.kind() == ValueType.Kind.DOUBLE;
  }

  /** The space keeps it apart from the table's own column names. */
  private String name(Part part) {
    return figure + " " + part;
  }
}
