package kiosko.simulator.verdict;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.RecordGenerator;
import kiosko.producer.generate.RecordGenerator.Role;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Which generated records a scan has met, byte for byte, by seed and order number. */
public final class SeedSightings implements Serializable {
  private final List<DataSet> seeds;
  private final Roaring64NavigableMap[][] seen;
  private long explained;
  private transient RecordGenerator @Nullable [] generators;

  public SeedSightings(List<DataSet> seeds) {
    this.seeds = seeds;
    this.seen = new Roaring64NavigableMap[seeds.size()][Role.values().length];
    Stream.of(seen).forEach(byRole -> Arrays.setAll(byRole, role -> new Roaring64NavigableMap()));
  }

  public void see(byte @Nullable [] key, byte @Nullable [] value) {
    if (generators == null) {
      generators = seeds.stream().map(RecordGenerator::new).toArray(RecordGenerator[]::new);
    }
    for (int seed = 0; key != null && seed < generators.length; seed++) {
      long number = generators[seed].numberIn(key);
      Role role = number < 0 ? null : generators[seed].roleOf(number, value);
      if (role != null) {
        bitmap(seed, role).addLong(number);
        explained++;
        return;
      }
    }
  }

  public SeedSightings compressed() {
    Stream.of(seen).flatMap(Stream::of).forEach(Roaring64NavigableMap::runOptimize);
    return this;
  }

  public SeedSightings merge(SeedSightings other) {
    for (int seed = 0; seed < seen.length; seed++) {
      for (Role role : Role.values()) {
        bitmap(seed, role).or(other.bitmap(seed, role));
      }
    }
    explained += other.explained;
    return this;
  }

  Roaring64NavigableMap of(DataSet dataSet, Role role) {
    return bitmap(seeds.indexOf(dataSet), role);
  }

  /** The records met that some seed gives, repeats included. */
  long explained() {
    return explained;
  }

  @SuppressWarnings(
      "EnumOrdinal") // An EnumMap lookup for each of millions of records is measurable.
  private Roaring64NavigableMap bitmap(int seed, Role role) {
    return seen[seed][role.ordinal()];
  }
}
