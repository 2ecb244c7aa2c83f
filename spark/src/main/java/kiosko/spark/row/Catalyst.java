package kiosko.spark.row;

import java.io.IOException;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.AttributeMap$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.math.BigInt;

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

  /** Takes rows, each overwritten by the next, for as long as it returns true. */
  public interface RowSink {
    boolean take(UnsafeRow row) throws IOException;
  }

  /** Runs a scan's tasks one after another on this thread, and not on an executor. */
  public static void readHere(Dataset<Row> scan, RowSink sink) throws IOException {
    JavaRDD<UnsafeRow> rows = internalRows(scan);
    for (org.apache.spark.Partition partition : rows.partitions()) {
      org.apache.spark.TaskContextImpl task = org.apache.spark.TaskContext$.MODULE$.empty();
      try {
        for (Iterator<UnsafeRow> rest = rows.iterator(partition, task); rest.hasNext(); ) {
          if (!sink.take(rest.next())) {
            return;
          }
        }
      } finally {
        task.markTaskCompleted(Option.empty());
      }
    }
  }

  public static Dataset<Row> fromInternalRows(
      SparkSession spark, JavaRDD<InternalRow> rows, StructType columns) {
    return classic(spark).internalCreateDataFrame(rows.rdd(), columns, false);
  }

  /**
   * Calls a public method from generated code, with no conversion of its argument or its result.
   */
  public static Column invoke(
      Serializable target, String method, DataType result, Column argument) {
    return ExpressionUtils.column(
        invoke(target, method, result, ExpressionUtils.expression(argument), false));
  }

  public static Expression invoke(
      Serializable target, String method, DataType result, Expression argument, boolean nullable) {
    return new Invoke(
        Literal.fromObject(target),
        method,
        result,
        seq(List.of(argument)),
        seq(List.of()),
        false,
        nullable,
        true);
  }

  /** A public static method, called from generated code; null for a null argument. */
  public static Column call(Class<?> owner, String method, DataType result, Column argument) {
    return ExpressionUtils.column(
        call(owner, method, result, ExpressionUtils.expression(argument)));
  }

  public static Expression call(
      Class<?> owner, String method, DataType result, Expression... arguments) {
    return new StaticInvoke(
        owner,
        result,
        method,
        seq(List.of(arguments)),
        seq(List.of()),
        true,
        false,
        true,
        Option.empty());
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

  /** The same rows, for which the planner takes this size, as it takes a file's. */
  public static Dataset<Row> withSize(Dataset<Row> rows, long bytes) {
    org.apache.spark.sql.classic.SparkSession spark = classic(rows.sparkSession());
    LogicalRDD scan = (LogicalRDD) rows.localCheckpoint().queryExecution().logical();
    Statistics size =
        new Statistics(BigInt.apply(bytes), Option.empty(), AttributeMap$.MODULE$.empty(), false);
    return org.apache.spark.sql.classic.Dataset$.MODULE$.ofRows(
        spark,
        new LogicalRDD(
            scan.output(),
            scan.rdd(),
            new UnknownPartitioning(0),
            seq(List.of()),
            false,
            Option.empty(),
            spark,
            Option.apply(size),
            Option.empty()));
  }

  public static long estimatedBytes(Dataset<Row> rows) {
    return estimate(rows.queryExecution().optimizedPlan());
  }

  /** The estimates that the planner goes by, in the order in which rows reach the joins. */
  public static List<Long> smallerSideOfEachJoin(Dataset<Row> query) {
    return joinsIn(query.queryExecution().optimizedPlan())
        .map(join -> Math.min(estimate(join.left()), estimate(join.right())))
        .toList();
  }

  /** Listeners hear of a task some time after it has ended. */
  public static void awaitListeners(SparkSession spark) {
    try {
      spark.sparkContext().listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      throw new IllegalStateException("Spark's listeners have fallen behind", e);
    }
  }

  public static <T> Seq<T> seq(List<T> items) {
    return CollectionConverters.asScala(items).toSeq();
  }

  private static Stream<Join> joinsIn(LogicalPlan plan) {
    Stream<Join> below =
        CollectionConverters.asJava(plan.children()).stream().flatMap(Catalyst::joinsIn);
    return plan instanceof Join join ? Stream.concat(below, Stream.of(join)) : below;
  }

  private static long estimate(LogicalPlan plan) {
    return plan.stats().sizeInBytes().min(BigInt.apply(Long.MAX_VALUE)).toLong();
  }

  private static org.apache.spark.sql.classic.SparkSession classic(SparkSession spark) {
    return (org.apache.spark.sql.classic.SparkSession) spark;
  }
}
