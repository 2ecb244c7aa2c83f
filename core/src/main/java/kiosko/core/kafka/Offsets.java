package kiosko.core.kafka;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;

/** An offset for each partition of a topic. A partition that is not listed stands at zero. */
public record Offsets(@JsonValue SortedMap<Integer, Long> byPartition) implements Serializable {
  public static final Offsets NONE = of(Map.of());

  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static Offsets of(Map<Integer, Long> byPartition) {
    return new Offsets(Collections.unmodifiableSortedMap(new TreeMap<>(byPartition)));
  }

  public Set<Integer> partitions() {
    return byPartition.keySet();
  }

  public long at(int partition) {
    return byPartition.getOrDefault(partition, 0L);
  }

  /** The higher of the two in every partition that either lists. */
  public Offsets max(Offsets other) {
    Map<Integer, Long> higher = new HashMap<>(byPartition);
    other.byPartition.forEach((partition, offset) -> higher.merge(partition, offset, Math::max));
    return of(higher);
  }

  /** The lower of the two in every partition that this lists. */
  public Offsets min(Offsets other) {
    return map((partition, offset) -> Math.min(offset, other.at(partition)));
  }

  Offsets map(BiFunction<Integer, Long, Long> fromPartitionAndOffset) {
    Map<Integer, Long> changed = new HashMap<>(byPartition);
    changed.replaceAll(fromPartitionAndOffset);
    return of(changed);
  }

  /** The ranges, none empty, that lie between these offsets and later ones. */
  public List<OffsetRange> rangesTo(Offsets later) {
    return later.partitions().stream()
        .filter(partition -> at(partition) < later.at(partition))
        .map(partition -> new OffsetRange(partition, at(partition), later.at(partition)))
        .toList();
  }

  /** Counts offsets, not records: markers and aborted records take up offsets too. */
  public long distanceTo(Offsets later) {
    return rangesTo(later).stream().mapToLong(OffsetRange::size).sum();
  }

  public boolean reaches(Offsets target) {
    return rangesTo(target).isEmpty();
  }
}
