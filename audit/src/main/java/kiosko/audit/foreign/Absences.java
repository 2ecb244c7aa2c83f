package kiosko.audit.foreign;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Takes the input's orders in each partition's order, and tells the absent ones apart by their
 * place.
 */
final class Absences {
  private final Set<Integer> begun = new HashSet<>();
  private final Map<Integer, Long> sinceLastDelivered = new HashMap<>();
  private long leading;

  void absent(int partition) {
    sinceLastDelivered.merge(partition, 1L, Long::sum);
  }

  void delivered(int partition) {
    long before = requireNonNullElse(sinceLastDelivered.remove(partition), 0L);
    leading += begun.add(partition) ? before : 0;
  }

  /** Those before the first order of their partition that the output has. */
  long leading() {
    return leading;
  }

  /** Those after the last. */
  long trailing() {
    return sinceLastDelivered.values().stream().mapToLong(Long::longValue).sum();
  }
}
