package kiosko.joinlab;

import static kiosko.core.text.Text.counted;

import org.jspecify.annotations.Nullable;

/** The strategy that Spark's rules give for one join, worked out before its planner is asked. */
public record Prediction(String operator, String buildSide, String reason) {
  private static final String NO_EQUALITY =
      "the condition has no equality, so there is no key to hash or sort by and no hash join is possible";

  static Prediction of(JoinSetup setup, @Nullable JoinHint hint, long estimate, boolean outer) {
    String side = setup.dimensionOnTheLeft() ? "BuildLeft" : "BuildRight";
    boolean fits = estimate <= setup.threshold();
    boolean product = hint == JoinHint.SHUFFLE_REPLICATE_NL && !outer;
    if (setup.withoutEquality()) {
      boolean broadcast = !product && (hint == JoinHint.BROADCAST || fits || outer);
      return broadcast
          ? new Prediction("BroadcastNestedLoopJoin", side, NO_EQUALITY)
          : new Prediction("CartesianProduct", "", NO_EQUALITY);
    }
    if (hint != null && (product || hint != JoinHint.SHUFFLE_REPLICATE_NL)) {
      boolean builds = hint == JoinHint.BROADCAST || hint == JoinHint.SHUFFLE_HASH;
      return new Prediction(hint.operator(), builds ? side : "", "a hint overrides the threshold");
    }
    if (setup.threshold() < 0) {
      return new Prediction("SortMergeJoin", "", "a threshold of -1 turns broadcasting off");
    }
    String estimated = "the estimate, " + counted(estimate, "byte") + ", is ";
    return fits
        ? new Prediction("BroadcastHashJoin", side, estimated + "within the threshold")
        : new Prediction("SortMergeJoin", "", estimated + "above the threshold");
  }

  public String label() {
    return (operator + " " + buildSide).strip();
  }
}
