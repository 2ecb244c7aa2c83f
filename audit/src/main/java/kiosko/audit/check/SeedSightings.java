package kiosko.audit.check;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.RecordGenerator;
import kiosko.producer.generate.RecordGenerator.Role;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Counts a topic's records, and notes those that a seed generates, byte for byte. */
final class SeedSightings implements Serializable {
  long records;

  /** The records that some seed generates, repeats included. */
  long generated;

  private final List<DataSet> seeds;
  private final Roaring64NavigableMap[][] seen;
  private transient RecordGenerator @Nullable [] generators;

  SeedSightings(List<DataSet> seeds) {
    this.seeds = seeds;
    this.seen = new Roaring64NavigableMap[seeds.size()][Role.values().length];
    Stream.of(seen).forEach(byRole -> Arrays.setAll(byRole, role -> new Roaring64NavigableMap()));
  }

  void see(@Nullable ByteBuffer key, @Nullable ByteBuffer value) {
    records++;
    if (generators == null) {
      generators = seeds.stream().map(RecordGenerator::new).toArray(RecordGenerator[]::new);
    }
    for (int seed = 0; key != null && seed < generators.length; seed++) {
      long number = generators[seed].numberIn(key);
      Role role = number < 0 ? null : generators[seed].roleOf(number, value);
      if (role != null) {
        bitmap(seed, role).addLong(number + role.delay());
        generated++;
        return;
      }
    }
  }

  void compress() {
    Stream.of(seen).flatMap(Stream::of).forEach(Roaring64NavigableMap::runOptimize);
  }

  SeedSightings merge(SeedSightings other) {
    for (int seed = 0; seed < seen.length; seed++) {
      for (Role role : Role.values()) {
        bitmap(seed, role).or(other.bitmap(seed, role));
      }
    }
    records += other.records;
    generated += other.generated;
    return this;
  }

  Roaring64NavigableMap of(DataSet dataSet, Role role) {
    return bitmap(seeds.indexOf(dataSet), role);
  }

  @SuppressWarnings(
      "EnumOrdinal") // An EnumMap lookup for each of millions of records is measurable.
  private Roaring64NavigableMap bitmap(int seed, Role role) {
    return seen[seed][role.ordinal()];
  }
}
