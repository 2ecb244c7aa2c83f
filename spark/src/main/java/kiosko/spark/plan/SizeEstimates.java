package kiosko.spark.plan;

import static kiosko.spark.tree.Expressions.seq;
import static kiosko.spark.tree.Expressions.stream;

import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.AttributeMap$;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.LogicalRDD;
import scala.Option;
import scala.math.BigInt;

/** The sizes, in bytes, from which Spark's planner chooses a join. */
public final class SizeEstimates {
  private SizeEstimates() {}

  /** The same rows, which the planner then treats as a file of this size. */
  public static Dataset<Row> withSize(Dataset<Row> rows, long bytes) {
    SparkSession spark = (SparkSession) rows.sparkSession();
    LogicalRDD scan = (LogicalRDD) rows.localCheckpoint().queryExecution().logical();
    Statistics size =
        new Statistics(BigInt.apply(bytes), Option.empty(), AttributeMap$.MODULE$.empty(), false);
    return org.apache.spark.sql.classic.Dataset.ofRows(
        spark,
        new LogicalRDD(
            scan.output(),
            scan.rdd(),
            new UnknownPartitioning(0),
            seq(),
            false,
            Option.empty(),
            spark,
            Option.apply(size),
            Option.empty()));
  }

  public static long of(Dataset<Row> rows) {
    return of(rows.queryExecution().optimizedPlan());
  }

  /** In the order in which rows reach the joins. */
  public static List<Long> smallerSideOfEachJoin(Dataset<Row> query) {
    return joinsIn(query.queryExecution().optimizedPlan())
        .map(join -> Math.min(of(join.left()), of(join.right())))
        .toList();
  }

  private static long of(LogicalPlan plan) {
    return plan.stats().sizeInBytes().min(BigInt.apply(Long.MAX_VALUE)).toLong();
  }

  private static Stream<Join> joinsIn(LogicalPlan plan) {
    Stream<Join> below = stream(plan.children()).flatMap(SizeEstimates::joinsIn);
    return plan instanceof Join join ? Stream.concat(below, Stream.of(join)) : below;
  }
}
