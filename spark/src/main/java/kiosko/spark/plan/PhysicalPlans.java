package kiosko.spark.plan;

import static kiosko.spark.tree.Expressions.stream;

import com.google.common.io.CountingOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kiosko.spark.plan.PlanNode.Kind;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning;
import org.apache.spark.sql.catalyst.plans.physical.RangePartitioning;
import org.apache.spark.sql.execution.InputAdapter;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.MicroBatchScanExec;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeLike;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.execution.joins.HashJoin;
import org.apache.spark.sql.execution.streaming.runtime.StreamingQueryWrapper;
import org.apache.spark.sql.streaming.StreamingQuery;
import scala.jdk.javaapi.CollectionConverters;

/** Reads Spark's physical plans, which are not part of its public API. */
public final class PhysicalPlans {
  private PhysicalPlans() {}

  /** The offsets of a micro-batch, in its source's JSON. */
  public record BatchOffsets(String start, String end) {}

  /** With adaptive execution, the plan changes once the dataset has run. */
  public static PlanNode of(Dataset<Row> dataset) {
    return describe(dataset.queryExecution().executedPlan());
  }

  /** The plan of the current batch. The dataset that foreachBatch gets does not show it. */
  public static PlanNode of(StreamingQuery query) {
    return describe(executedPlan(query));
  }

  public static BatchOffsets offsetsOf(StreamingQuery query) {
    SparkPlan plan = unwrap(executedPlan(query));
    while (!(plan instanceof MicroBatchScanExec)) {
      plan = unwrap(plan.children().head());
    }
    MicroBatchScanExec scan = (MicroBatchScanExec) plan;
    return new BatchOffsets(scan.start().json(), scan.end().json());
  }

  /** The bytes of a broadcast hash table: serialized, and as Spark's own metric of its memory. */
  public record BroadcastSize(long sent, long inMemory) {}

  /** Builds the broadcast on the right of a join, without running the join. */
  public static BroadcastSize broadcastOf(Dataset<Row> join) {
    SparkPlan plan = unwrap(join.queryExecution().executedPlan());
    while (!(plan instanceof BroadcastExchangeLike)) {
      plan = unwrap(plan.children().last());
    }
    CountingOutputStream bytes = new CountingOutputStream(OutputStream.nullOutputStream());
    try (ObjectOutputStream objects = new ObjectOutputStream(bytes)) {
      objects.writeObject(plan.executeBroadcast().value());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new BroadcastSize(bytes.getCount(), describe(plan).metric("dataSize"));
  }

  private static SparkPlan executedPlan(StreamingQuery query) {
    return ((StreamingQueryWrapper) query).streamingQuery().lastExecution().executedPlan();
  }

  private static PlanNode describe(SparkPlan wrapped) {
    SparkPlan plan = unwrap(wrapped);
    List<PlanNode> children = stream(plan.children()).map(PhysicalPlans::describe).toList();
    Map<String, Long> metrics = new HashMap<>();
    CollectionConverters.asJava(plan.metrics())
        .forEach((name, metric) -> metrics.put(name, metric.value()));
    String name = plan.getClass().getSimpleName().replaceAll("Exec$", "");
    if (plan instanceof BaseJoinExec join) {
      return new PlanNode(
          name, Kind.JOIN, (join.joinType() + " " + buildSide(join)).strip(), metrics, children);
    }
    if (plan instanceof ShuffleExchangeLike) {
      return new PlanNode(name, Kind.SHUFFLE, partitioning(plan), metrics, children);
    }
    if (children.isEmpty()) {
      String firstColumn = plan.output().isEmpty() ? "" : plan.output().head().name();
      return new PlanNode(name, Kind.SCAN, firstColumn, metrics, children);
    }
    Kind kind = plan instanceof BroadcastExchangeLike ? Kind.BROADCAST : Kind.OTHER;
    return new PlanNode(name, kind, "", metrics, children);
  }

  private static SparkPlan unwrap(SparkPlan plan) {
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      return unwrap(adaptive.executedPlan());
    }
    if (plan instanceof QueryStageExec stage) {
      return unwrap(stage.plan());
    }
    if (plan instanceof ReusedExchangeExec reused) {
      return unwrap(reused.child());
    }
    return plan instanceof WholeStageCodegenExec || plan instanceof InputAdapter
        ? unwrap(plan.children().head())
        : plan;
  }

  private static String buildSide(BaseJoinExec join) {
    if (join instanceof HashJoin hash) {
      return hash.buildSide().toString();
    }
    return join instanceof BroadcastNestedLoopJoinExec loop ? loop.buildSide().toString() : "";
  }

  private static String partitioning(SparkPlan exchange) {
    if (exchange.outputPartitioning() instanceof HashPartitioning) {
      return "by hash";
    }
    return exchange.outputPartitioning() instanceof RangePartitioning ? "by range" : "to one task";
  }
}
