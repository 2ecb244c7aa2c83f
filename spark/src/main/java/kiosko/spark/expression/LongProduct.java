package kiosko.spark.expression;

import static kiosko.spark.tree.Expressions.children;
import static org.apache.spark.sql.types.DecimalType.is64BitDecimalType;

import java.util.stream.Stream;
import kiosko.spark.tree.Expressions;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.MakeDecimal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/**
 * Multiplies short decimals, such as a quantity and a price, as longs. It overflows exactly where
 * Spark's product does, and needs no BigDecimal for each order.
 */
final class LongProduct {
  private LongProduct() {}

  static boolean appliesTo(Expression product, DecimalType to) {
    return product instanceof Multiply
        && is64BitDecimalType(to)
        && children(product).allMatch(factor -> is64BitDecimalType(factor.dataType()))
        && children(product).mapToInt(factor -> ((DecimalType) factor.dataType()).scale()).sum()
            == to.scale();
  }

  static Expression of(Stream<Expression> factors, DecimalType to) {
    Expression[] longs = factors.map(UnscaledValue::new).toArray(Expression[]::new);
    Expression product = Expressions.call(Math.class, "multiplyExact", DataTypes.LongType, longs);
    return new MakeDecimal(product, to.precision(), to.scale(), false);
  }
}
