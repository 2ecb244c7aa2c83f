package kiosko.spark.plan;

import static kiosko.spark.tree.Expressions.seq;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.broadcast.Broadcast;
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
import scala.util.Try;

/**
 * Makes every batch reuse the first batch's broadcast. Spark would hash and send each dimension
 * again, which for a large one takes longer than the batch.
 */
public final class BroadcastOnce extends SparkStrategy implements AutoCloseable {
  private final org.apache.spark.sql.classic.SparkSession session;
  private final SparkPlanner planner;
  private final Map<Seq<Attribute>, BroadcastExchangeExec> built = new ConcurrentHashMap<>();

  public BroadcastOnce(SparkSession spark) {
    this.session = (org.apache.spark.sql.classic.SparkSession) spark;
    this.planner = session.sessionState().planner();
  }

  /** A copy of the session, for queries whose joins have right sides that never change. */
  public SparkSession newSession() {
    org.apache.spark.sql.classic.SparkSession copy = session.cloneSession();
    copy.experimental().extraStrategies_$eq(seq(this));
    return copy;
  }

  /** Frees the broadcasts now, and not two full GCs later. No query may be running. */
  @Override
  public void close() {
    for (BroadcastExchangeExec exchange : built.values()) {
      resultOf(exchange).filter(Try::isSuccess).ifPresent(result -> result.get().destroy());
    }
    built.clear();
  }

  private static Optional<Try<Broadcast<Object>>> resultOf(BroadcastExchangeExec exchange) {
    return OptionConverters.toJava(exchange.completionFuture().value());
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

  /** One that was cancelled with its query is built again. */
  private BroadcastExchangeExec exchange(LogicalPlan side, BroadcastMode mode) {

    return built.compute(
        side.output(),
        (columns, known) ->
            known != null && resultOf(known).filter(Try::isFailure).isEmpty()
                ? known
                : new BroadcastExchangeExec(mode, planner.plan(side).next()));
  }
}
