package kiosko.spark.expression;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import org.apache.spark.sql.types.Decimal;

/** The methods that {@link LossGuard} puts in generated code. A number that does not fit throws. */
public final class ExactArithmetic {
  private ExactArithmetic() {}

  public static BigDecimal of(Decimal value) {
    return value.toJavaBigDecimal();
  }

  public static BigDecimal add(BigDecimal left, BigDecimal right) {
    return left.add(right);
  }

  public static BigDecimal subtract(BigDecimal left, BigDecimal right) {
    return left.subtract(right);
  }

  public static BigDecimal multiply(BigDecimal left, BigDecimal right) {
    return left.multiply(right);
  }

  public static double toDouble(BigDecimal value) {
    return value.doubleValue();
  }

  public static BigDecimal divide(BigDecimal left, BigDecimal right, int scale) {
    return left.divide(right, scale, RoundingMode.HALF_UP);
  }

  public static int compare(BigDecimal left, BigDecimal right) {
    return left.compareTo(right);
  }

  public static BigDecimal round(BigDecimal value, int places, RoundingMode mode) {
    return value.setScale(Math.min(places, value.scale()), mode);
  }

  public static Decimal toDecimal(BigDecimal value, int precision, int scale) {
    return Decimal.apply(value.setScale(scale, RoundingMode.UNNECESSARY), precision, scale);
  }

  /** Shortens a value to {@code scale}, without changing how it rounds to fewer places. */
  public static Decimal cutForRounding(BigDecimal value, int precision, int scale) {
    // A last digit of 0 or 5 would look like a whole number or a tie.
    BigDecimal cut = value.setScale(scale, RoundingMode.DOWN);
    boolean misleads = cut.unscaledValue().mod(BigInteger.valueOf(5)).signum() == 0;
    return toDecimal(misleads ? value.setScale(scale, RoundingMode.UP) : cut, precision, scale);
  }

  public static double requireFinite(double value) {
    if (!Double.isFinite(value)) {
      throw new ArithmeticException("not a finite number");
    }
    return value;
  }
}
