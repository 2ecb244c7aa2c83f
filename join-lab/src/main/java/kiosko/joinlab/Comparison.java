package kiosko.joinlab;

import static java.util.stream.Collectors.toSet;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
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
  /** One strategy's run, and the totals that it found for each group. */
  public record Run(
      String strategy,
      int shufflePartitions,
      PlanNode plan,
      WorkMetrics work,
      Map<List<@Nullable Object>, Totals> result) {}

  record Totals(long orders, BigDecimal revenue) {
    Totals plus(Totals other) {
      return new Totals(orders + other.orders, revenue.add(other.revenue));
    }
  }

  static Comparison of(boolean streamed, List<Run> runs, List<String> by) {
    Map<List<@Nullable Object>, Totals> first = runs.get(0).result();
    Set<List<@Nullable Object>> groups =
        runs.stream().flatMap(run -> run.result().keySet().stream()).collect(toSet());
    Predicate<List<@Nullable Object>> differs =
        group ->
            runs.stream()
                .anyMatch(run -> !Objects.equals(run.result().get(group), first.get(group)));
    int differing = (int) groups.stream().filter(differs).count();
    long orders = first.values().stream().mapToLong(Totals::orders).sum();
    return new Comparison(streamed, orders, runs, by, groups.size(), differing);
  }
}
