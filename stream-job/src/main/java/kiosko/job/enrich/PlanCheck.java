package kiosko.job.enrich;

import static java.util.stream.Collectors.joining;
import static kiosko.core.failure.Setting.CONF;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.plan.PlanNode.Kind;

/** The job's promise about its plan: one broadcast hash join a dimension, and no shuffle. */
public final class PlanCheck {
  private PlanCheck() {}

  /** How the plan breaks the promise; empty if it keeps it. */
  public static List<String> violations(PlanNode plan, int dimensions) {
    List<String> violations = new ArrayList<>();
    List<PlanNode> joins = plan.all(Kind.JOIN);
    if (joins.size() != dimensions) {
      violations.add(
          format(
              "it has %s for %s", counted(joins.size(), "join"), counted(dimensions, "dimension")));
    }
    for (PlanNode join : joins) {
      if (!join.label().equals("BroadcastHashJoin LeftOuter BuildRight")
          || join.children().get(1).kind() != Kind.BROADCAST) {
        violations.add("it joins by " + join.label());
      }
    }
    plan.all(Kind.SHUFFLE).forEach(shuffle -> violations.add("it shuffles " + shuffle.detail()));
    return violations;
  }

  public static void require(PlanNode plan, int dimensions) {
    List<String> violations = violations(plan, dimensions);
    if (!violations.isEmpty()) {
      throw new RefusedException(
          "Spark's plan is not one broadcast join for each dimension: %s. Nothing was written; check %s.",
          violations.stream().distinct().collect(joining("; ")), CONF);
    }
  }
}
