package kiosko.spark.plan;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * An operator of a physical plan, without the wrappers of code generation and adaptive execution.
 *
 * @param detail a join's type and build side, a shuffle's partitioning, or a scan's first column
 * @param metrics Spark's own, by their internal names
 */
public record PlanNode(
    String operator, Kind kind, String detail, Map<String, Long> metrics, List<PlanNode> children) {
  /** What an operator does with rows. */
  public enum Kind {
    JOIN,
    BROADCAST,
    SHUFFLE,
    SCAN,
    OTHER
  }

  /** The nodes of a kind, in the order in which rows reach them. */
  public List<PlanNode> all(Kind wanted) {
    Stream<PlanNode> below = children.stream().flatMap(child -> child.all(wanted).stream());
    return (kind == wanted ? Stream.concat(below, Stream.of(this)) : below).toList();
  }

  public long metric(String name) {
    return metrics.getOrDefault(name, 0L);
  }

  public String label() {
    return (operator + " " + detail).strip();
  }
}
