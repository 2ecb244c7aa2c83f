package kiosko.spark.plan;

import static kiosko.spark.tree.Expressions.seq;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.physical.BroadcastDistribution;
import org.apache.spark.sql.catalyst.plans.physical.BroadcastMode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkPlanner;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.OptionConverters;

/**
 * Makes every batch of a stream reuse the first batch's broadcast. Spark would hash and send each
 * dimension again, which for a large one takes longer than the batch.
 */
public final class BroadcastOnce extends SparkStrategy {
  private final SparkPlanner planner;
  private final Map<Seq<Attribute>, BroadcastExchangeExec> built = new ConcurrentHashMap<>();

  private BroadcastOnce(SparkPlanner planner) {
    this.planner = planner;
  }

  /** A copy of the session, for one query whose static sides never change. */
  public static SparkSession in(SparkSession spark) {
    org.apache.spark.sql.classic.SparkSession copy =
        ((org.apache.spark.sql.classic.SparkSession) spark).cloneSession();
    copy.experimental().extraStrategies_$eq(seq(new BroadcastOnce(copy.sessionState().planner())));
    return copy;
  }

  /** Spark still chooses the join; only its right side is replaced. */
  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof Join join
        && !join.right().isStreaming()
        && OptionConverters.toJava(planner.JoinSelection().apply(join).headOption()).orElse(null)
            instanceof BroadcastHashJoinExec hash
        && hash.requiredChildDistribution().last() instanceof BroadcastDistribution wanted) {
      SparkPlan reused =
          new ReusedExchangeExec(join.right().output(), exchange(join.right(), wanted.mode()));
      return seq(hash.withNewChildren(seq(hash.left(), reused)));
    }
    return seq();
  }

  private BroadcastExchangeExec exchange(LogicalPlan side, BroadcastMode mode) {
    return built.computeIfAbsent(
        side.output(), unused -> new BroadcastExchangeExec(mode, planner.plan(side).next()));
  }
}
