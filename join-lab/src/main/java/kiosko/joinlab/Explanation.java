package kiosko.joinlab;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import kiosko.spark.plan.PlanNode;
import org.jspecify.annotations.Nullable;

/**
 * What {@code explain} found.
 *
 * @param planned the plan before it ran
 * @param executed the plan after, with its metrics; adaptive execution may have changed it
 * @param streaming the plan of the streaming job itself
 */
public record Explanation(
    JoinSetup setup,
    List<Size> sizes,
    List<Join> joins,
    PlanNode planned,
    PlanNode executed,
    WorkMetrics work,
    long orders,
    long joinedRows,
    PlanNode streaming) {
  /**
   * The four sizes of a dimension.
   *
   * @param estimate what the planner compares with the threshold
   * @param broadcast the hash table's keys and rows, as they are sent
   * @param inMemory with its index, in whole memory pages
   */
  public record Size(
      String name, long rows, long onDisk, long estimate, long broadcast, long inMemory) {
    /** How many times the estimate fits in the threshold. */
    public long headroom(long threshold) {
      return Math.max(0, threshold) / Math.max(1, estimate);
    }

    /** Whether the estimate is within the threshold, but the real broadcast is not. */
    public boolean outgrows(long threshold) {
      return estimate <= threshold && broadcast > threshold;
    }
  }

  /** {@code hinted} is null if no hint was given. */
  public record Join(
      String dimension,
      Prediction unaided,
      @Nullable Prediction hinted,
      String planned,
      String actual) {
    public Prediction predicted() {
      return requireNonNullElse(hinted, unaided);
    }
  }

  /** Each shuffle ends one stage, and the result ends the last. */
  public int stagesInPlan() {
    return executed.all(PlanNode.Kind.SHUFFLE).size() + 1;
  }

  public boolean wasReplanned() {
    return joins.stream().anyMatch(join -> !join.planned().equals(join.actual()));
  }
}
