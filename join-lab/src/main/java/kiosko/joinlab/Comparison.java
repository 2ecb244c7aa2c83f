package kiosko.joinlab;

import static java.util.stream.Collectors.toSet;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import kiosko.spark.plan.PlanNode;
import org.jspecify.annotations.Nullable;

/**
 * One revenue query by several strategies.
 *
 * @param by the columns that the results are reconciled by
 * @param differing the groups on which any two runs disagree
 */
public record Comparison(
    boolean streamed, long orders, List<Run> runs, List<String> by, int groups, int differing) {
  /**
   * One strategy's run. {@code shufflePartitions} is what a shuffle, if there was one, was cut
   * into.
   */
  public record Run(
      String strategy,
      int shufflePartitions,
      PlanNode plan,
      WorkMetrics work,
      Map<List<@Nullable Object>, Totals> result) {}

  /** Of one group. */
  public record Totals(long orders, BigDecimal revenue) {
    Totals plus(Totals other) {
      return new Totals(orders + other.orders, revenue.add(other.revenue));
    }
  }

  static Comparison of(boolean streamed, List<Run> runs, List<String> by) {
    Set<List<@Nullable Object>> groups =
        runs.stream().flatMap(run -> run.result().keySet().stream()).collect(toSet());
    long differing =
        groups.stream()
            .filter(
                group ->
                    runs.stream()
                            .map(run -> Optional.ofNullable(run.result().get(group)))
                            .distinct()
                            .count()
                        > 1)
            .count();
    return new Comparison(
        streamed,
        runs.get(0).result().values().stream().mapToLong(Totals::orders).sum(),
        runs,
        by,
        groups.size(),
        (int) differing);
  }
}
