package kiosko.spark.plan;

import static java.util.stream.Collectors.joining;
import static kiosko.spark.tree.Expressions.stream;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.optimizer.Optimizer;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.classic.SparkSession;

/** Optimizes a stream's plan before it starts. Spark would run every rule again for each batch. */
public final class OptimizeOnce {
  private OptimizeOnce() {}

  /** It turns the optimizer off in the rows' session, which must be for this one query. */
  public static Dataset<Row> of(Dataset<Row> rows) {
    SparkSession session = (SparkSession) rows.sparkSession();
    Optimizer optimizer = session.sessionState().optimizer();
    LogicalPlan optimized =
        session.withActive(() -> optimizer.execute(rows.queryExecution().analyzed()));
    String rules =
        stream(optimizer.batches())
            .flatMap(batch -> stream(batch.rules()))
            .map(Rule::ruleName)
            .filter(name -> !optimizer.nonExcludableRules().contains(name))
            .distinct()
            .collect(joining(","));
    session.conf().set("spark.sql.optimizer.excludedRules", rules);
    return org.apache.spark.sql.classic.Dataset.ofRows(session, optimized);
  }
}
