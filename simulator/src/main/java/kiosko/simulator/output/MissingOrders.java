package kiosko.simulator.output;

import static java.util.Objects.requireNonNullElse;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Takes the input's orders in each partition's order, and tells the absent ones apart by their
 * place.
 */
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

  /** Those before the first order of their partition that the output has. */
  long leading() {
    return leading;
  }

  /** Those after the last, and those of partitions of which it has none. */
  long trailing() {
    return sinceLastDelivered.values().stream().mapToLong(Long::longValue).sum();
  }

  /**
   * The partitions of which the output has nothing, though it has the last order of every other. A
   * job that holds orders back would do so in the others too, so this one does not read them.
   */
  List<Integer> unreadPartitions() {
    return sinceLastDelivered.keySet().stream().anyMatch(begun::contains)
        ? List.of()
        : List.copyOf(sinceLastDelivered.keySet());
  }
}
