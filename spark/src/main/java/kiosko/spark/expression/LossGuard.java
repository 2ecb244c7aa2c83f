package kiosko.spark.expression;

import static kiosko.spark.tree.Expressions.children;
import static kiosko.spark.tree.Expressions.mapChildren;
import static kiosko.spark.tree.Expressions.seq;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import kiosko.spark.tree.Expressions;
import org.apache.spark.sql.catalyst.expressions.Abs;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.BRound;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Ceil;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Floor;
import org.apache.spark.sql.catalyst.expressions.Greatest;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Least;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Nvl;
import org.apache.spark.sql.catalyst.expressions.RoundBase;
import org.apache.spark.sql.catalyst.expressions.RoundCeil;
import org.apache.spark.sql.catalyst.expressions.RoundFloor;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.ObjectType;
import scala.Option;

/**
 * Rewrites a resolved expression to be exact, or to fail, where Spark would silently lose a value.
 * Past 38 digits, Spark rounds a sum or a product of decimals to as few as six places. And it
 * stores NaN, or casts it to a null decimal.
 *
 * <p>Such a chain of sums, products and roundings is computed as a {@link BigDecimal}, and becomes
 * one of Spark's decimals only at its end.
 */
final class LossGuard {
  private static final int NOT_ROUNDED = Integer.MAX_VALUE;
  private static final int MAX_WIDENED_SCALE = 18;
  private static final DataType EXACT = new ObjectType(BigDecimal.class);

  /** These return an operand or its negation, so rounding can wait until after them. */
  private static final Set<Class<?>> PASS_THROUGH =
      Set.of(
          If.class,
          CaseWhen.class,
          Coalesce.class,
          Nvl.class,
          Greatest.class,
          Least.class,
          Abs.class,
          UnaryMinus.class);

  private LossGuard() {}

  /** Spark's type, with more places if the expression needs them. */
  static DataType typeOf(Expression resolved) {
    int scale = Math.min(MAX_WIDENED_SCALE, exactScale(resolved));
    return losesPlaces(resolved) && scale > scaleOf(resolved)
        ? new DecimalType(DecimalType.MAX_PRECISION(), scale)
        : resolved.dataType();
  }

  /** The expression as a value of {@code type}. */
  static Expression guard(Expression resolved, DataType type) {
    Expression typed =
        resolved.dataType().equals(type) ? resolved : new Cast(resolved, type, Option.empty());
    Expression guarded = guard(typed, NOT_ROUNDED);
    return type instanceof DoubleType ? finite(guarded) : guarded;
  }

  /** {@code roundedTo} is the number of places to which the parent will round this value. */
  private static Expression guard(Expression expression, int roundedTo) {
    if (losesPlaces(expression)) {
      return decimal(exact(expression), expression.dataType(), roundedTo);
    }
    if (expression instanceof Cast cast && !cast.isTryCast()) {
      return guardCast(cast, roundedTo);
    }
    if (children(expression).map(LossGuard::uncast).anyMatch(LossGuard::losesPlaces)
        && children(expression).allMatch(child -> child.dataType() instanceof DecimalType)) {
      if (expression instanceof Divide divide && !isTry(divide)) {
        Expression scale = integer(scaleOf(divide));
        Expression quotient =
            call("divide", EXACT, exact(divide.left()), exact(divide.right()), scale);
        return decimal(quotient, divide.dataType(), NOT_ROUNDED);
      }
      if (expression instanceof BinaryComparison compared && !(compared instanceof EqualNullSafe)) {
        Expression sign =
            call("compare", DataTypes.IntegerType, exact(compared.left()), exact(compared.right()));
        return expression.withNewChildren(seq(sign, integer(0)));
      }
    }
    int next = PASS_THROUGH.contains(expression.getClass()) ? roundedTo : placesOf(expression);
    return mapChildren(expression, child -> guard(child, next));
  }

  private static Expression guardCast(Cast cast, int roundedTo) {
    Expression from = cast.child();
    DataType to = cast.dataType();
    int next = NOT_ROUNDED;
    if (to instanceof DecimalType wanted && isExplicit(cast)) {
      next = scaleOf(cast);
      if (isSumOrProduct(from) && LongProduct.appliesTo(from, wanted)) {
        return LongProduct.of(children(from).map(child -> guard(child, NOT_ROUNDED)), wanted);
      }
      if (losesPlaces(from)) {
        return decimal(round(exact(from), next, RoundingMode.HALF_UP), to, NOT_ROUNDED);
      }
    } else if (to instanceof DecimalType) {
      next = roundedTo;
      if (losesPlaces(from) || (scaleOf(from) > scaleOf(cast) && !isQuotient(from))) {
        return decimal(exact(from), to, roundedTo);
      }
    } else if (to instanceof DoubleType && losesPlaces(from)) {
      return call("toDouble", to, exact(from));
    } else if (to instanceof IntegerType || to instanceof LongType) {
      next = 0;
    }
    Expression guarded = guard(from, next);
    boolean hidesNan = to instanceof DecimalType && from.dataType() instanceof DoubleType;
    return cast.withNewChildren(seq(hidesNan ? finite(guarded) : guarded));
  }

  /** Whether Spark would round somewhere in this chain, although the user did not ask for it. */
  private static boolean losesPlaces(Expression expression) {
    if (placesOf(expression) != NOT_ROUNDED) {
      return losesPlaces(operand(expression));
    }
    // A quotient's last digits are rounded anyway.
    return isSumOrProduct(expression)
        && !isQuotient(expression)
        && (scaleOf(expression) < exactScale(expression)
            || children(expression).anyMatch(LossGuard::losesPlaces));
  }

  private static int exactScale(Expression expression) {
    if (placesOf(expression) != NOT_ROUNDED) {
      return Math.min(placesOf(expression), exactScale(operand(expression)));
    }
    if (!isSumOrProduct(expression)) {
      return scaleOf(expression);
    }
    IntStream scales = children(expression).mapToInt(LossGuard::exactScale);
    return expression instanceof Multiply ? scales.sum() : scales.max().orElseThrow();
  }

  /** The value with every digit. */
  private static Expression exact(Expression operand) {
    Expression expression = uncast(operand);
    if (isSumOrProduct(expression)) {
      Expression[] operands = children(expression).map(LossGuard::exact).toArray(Expression[]::new);
      return call(expression.nodeName().toLowerCase(Locale.ROOT), EXACT, operands);
    }
    return losesPlaces(expression)
        ? round(exact(operand(expression)), placesOf(expression), modeOf(expression))
        : call("of", EXACT, guard(expression, NOT_ROUNDED));
  }

  private static boolean isSumOrProduct(Expression expression) {
    return (expression instanceof Add
            || expression instanceof Subtract
            || expression instanceof Multiply)
        && expression.dataType() instanceof DecimalType
        && !isTry((BinaryArithmetic) expression);
  }

  /** The try_ functions give null for an overflow, which the user has asked for. */
  private static boolean isTry(BinaryArithmetic arithmetic) {
    return arithmetic.evalMode().equals(EvalMode.TRY());
  }

  /** Whether it comes from a division that the user has not rounded since. */
  private static boolean isQuotient(Expression expression) {
    boolean isRounded =
        placesOf(expression) != NOT_ROUNDED
            || (expression instanceof Cast cast && isExplicit(cast));
    return expression instanceof Divide
        || (!isRounded && children(expression).anyMatch(LossGuard::isQuotient));
  }

  private static int placesOf(Expression rounding) {
    if (rounding instanceof RoundBase round) {
      return round._scale();
    }
    return (rounding instanceof Floor || rounding instanceof Ceil) ? 0 : NOT_ROUNDED;
  }

  private static RoundingMode modeOf(Expression rounding) {
    if (rounding instanceof Floor || rounding instanceof RoundFloor) {
      return RoundingMode.FLOOR;
    }
    if (rounding instanceof Ceil || rounding instanceof RoundCeil) {
      return RoundingMode.CEILING;
    }
    return rounding instanceof BRound ? RoundingMode.HALF_EVEN : RoundingMode.HALF_UP;
  }

  /** Without the cast to a common decimal that Spark has added. */
  private static Expression uncast(Expression expression) {
    return (expression instanceof Cast cast
            && !isExplicit(cast)
            && cast.child().dataType() instanceof DecimalType)
        ? cast.child()
        : expression;
  }

  static boolean isExplicit(Cast cast) {
    return cast.getTagValue(Cast.USER_SPECIFIED_CAST()).isDefined();
  }

  private static Expression round(Expression exact, int places, RoundingMode mode) {
    return call("round", EXACT, exact, integer(places), Literal.fromObject(mode));
  }

  private static Expression decimal(Expression exact, DataType type, int roundedTo) {
    DecimalType to = (DecimalType) type;
    String method = roundedTo < to.scale() ? "cutForRounding" : "toDecimal";
    return call(method, to, exact, integer(to.precision()), integer(to.scale()));
  }

  private static Expression integer(int value) {
    return Literal.create(value, DataTypes.IntegerType);
  }

  private static Expression finite(Expression number) {
    return call("requireFinite", number.dataType(), number);
  }

  private static Expression call(String method, DataType result, Expression... arguments) {
    return Expressions.call(ExactArithmetic.class, method, result, arguments);
  }

  private static int scaleOf(Expression expression) {
    return expression.dataType() instanceof DecimalType decimal ? decimal.scale() : 0;
  }

  private static Expression operand(Expression rounding) {
    return rounding.children().head();
  }
}
