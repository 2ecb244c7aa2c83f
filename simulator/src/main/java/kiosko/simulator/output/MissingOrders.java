package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Counts absent orders by where they lie in their partitions. Give it orders in offset order. */
final class MissingOrders {
  private final Set<Integer> begun = new HashSet<>();
  private final Map<Integer, Long> sinceLastDelivered = new TreeMap<>();
  private long leading;

  void absent(int partition) {
    sinceLastDelivered.merge(partition, 1L, Long::sum);
  }

  void delivered(int partition) {
    long before = requireNonNullElse(sinceLastDelivered.remove(partition), 0L);
    leading += begun.add(partition) ? before : 0;
  }

  /** Whether the output has any of the partition's orders so far. */
  boolean hasBegun(int partition) {
    return begun.contains(partition);
  }

  /** Absent orders before the first order of their partition that the output has. */
  long leading() {
    return leading;
  }

  /** Absent orders after the last that it has, or in partitions of which it has none. */
  long trailing() {
    return sinceLastDelivered.values().stream().mapToLong(Long::longValue).sum();
  }

  /**
   * The partitions of which the output has nothing, though it has the last order of every other. A
   * job that holds orders back would do so in the others too, so it never read these.
   */
  List<Integer> unreadPartitions() {
    return sinceLastDelivered.keySet().stream().anyMatch(begun::contains)
        ? List.of()
        : List.copyOf(sinceLastDelivered.keySet());
  }
}
