package kiosko.tables.spark;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.types.AbstractDataType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** What Kiosko needs of Spark's expressions and rows beyond its public API. */
public final class Catalyst {
  private Catalyst() {}

  /** The rows as Spark's operators make them. Each is overwritten by the next. */
  public static JavaRDD<UnsafeRow> internalRows(Dataset<Row> rows) {
    // foreachBatch wraps the query's own rows in a scan, which would copy each once more.
    JavaRDD<InternalRow> internal =
        (rows.queryExecution().logical() instanceof LogicalRDD scan
                ? scan.rdd()
                : rows.queryExecution().toRdd())
            .toJavaRDD();
    return internal.map(row -> (UnsafeRow) row);
  }

  public static Dataset<Row> fromInternalRows(
      SparkSession spark, JavaRDD<InternalRow> rows, StructType columns) {
    return ((org.apache.spark.sql.classic.SparkSession) spark)
        .internalCreateDataFrame(rows.rdd(), columns, false);
  }

  /**
   * Calls a public method from generated code, with no conversion of its argument or its result.
   */
  public static Column invoke(
      Serializable target, String method, DataType result, Column argument) {
    Seq<Expression> arguments =
        CollectionConverters.asScala(List.of(ExpressionUtils.expression(argument))).toSeq();
    Seq<AbstractDataType> unchecked =
        CollectionConverters.asScala(List.<AbstractDataType>of()).toSeq();
    return ExpressionUtils.column(
        new Invoke(
            Literal.fromObject(target), method, result, arguments, unchecked, false, false, true));
  }

  /** Null for a row on which the expression fails, where ANSI mode would fail the whole batch. */
  public static Column orNull(Column expression) {
    return ExpressionUtils.column(new TryEval(ExpressionUtils.expression(expression)));
  }

  public static long hash(long value, long seed) {
    return XXH64.hashLong(value, seed);
  }

  public static long hash(UTF8String value, long seed) {
    return XXH64.hashUTF8String(value, seed);
  }

  /** Whether a selection's value depends on its own row alone: no sum, window, clock or chance. */
  public static boolean dependsOnlyOnItsRow(Dataset<Row> selection, Dataset<Row> input) {
    LogicalPlan plan = selection.queryExecution().analyzed();
    return plan instanceof Project project
        && project.child().fastEquals(input.queryExecution().analyzed())
        && expressions(plan)
            .allMatch(
                part ->
                    part.deterministic()
                        && !part.containsPattern(TreePattern.CURRENT_LIKE())
                        && !part.containsPattern(TreePattern.PLAN_EXPRESSION()));
  }

  /** A text column that Spark would silently turn into a number to calculate with. */
  public static Optional<String> textUsedAsNumber(Dataset<Row> selection) {
    return expressions(selection.queryExecution().analyzed())
        .flatMap(Catalyst::withDescendants)
        .filter(parent -> !(parent instanceof BinaryComparison || parent instanceof In))
        .flatMap(Catalyst::children)
        .filter(
            part ->
                part instanceof Cast cast
                    && cast.getTagValue(Cast.USER_SPECIFIED_CAST()).isEmpty()
                    && cast.child().dataType() instanceof StringType
                    && cast.dataType() instanceof NumericType
                    && !cast.foldable())
        .map(cast -> ((Attribute) cast.references().head()).name())
        .findFirst();
  }

  private static Stream<Expression> expressions(LogicalPlan plan) {
    return CollectionConverters.asJava(plan.expressions()).stream();
  }

  private static Stream<Expression> children(Expression expression) {
    return CollectionConverters.asJava(expression.children()).stream();
  }

  private static Stream<Expression> withDescendants(Expression expression) {
    return Stream.concat(
        Stream.of(expression), children(expression).flatMap(Catalyst::withDescendants));
  }
}
