package kiosko.simulator.verdict;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.RecordGenerator;
import kiosko.producer.generate.RecordGenerator.Role;
import kiosko.producer.send.Position;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * A generated topic against its seeds.
 *
 * @param expected what the producer's committed positions say that it sent
 * @param absent records of those that are not in the topic
 * @param others records in the topic beyond those: someone else's, or sent since
 * @param miscounted by how much the tables differ from {@code expected}, where they must not
 */
public record SeedCheck(
    List<Long> seeds,
    Counts expected,
    long absent,
    List<String> firstAbsent,
    long others,
    long miscounted) {
  private static final int EXAMPLES = 5;

  public static List<DataSet> dataSets(List<Position> positions) {
    return positions.stream()
        .map(Position::generated)
        .filter(Objects::nonNull)
        .map(Position.Generated::dataSet)
        .distinct()
        .toList();
  }

  /** The sightings must be of the whole topic, up to the positions at least. */
  public static SeedCheck of(List<Position> positions, SeedSightings sightings, long records) {
    Map<Role, Long> sent = new EnumMap<>(Role.class);
    List<String> firstAbsent = new ArrayList<>();
    long absent = 0;
    for (Position position : positions) {
      Position.Generated run = position.generated();
      if (run == null) {
        continue;
      }
      RecordGenerator generator = new RecordGenerator(run.dataSet());
      for (Role role : Role.values()) {
        Roaring64NavigableMap seen = sightings.of(run.dataSet(), role);
        long count = 0;
        for (long index = 0; index < position.sent(); index++) {
          long number = run.shard().orderNumber(index);
          if (generator.has(role, number)) {
            count++;
            // A duplicate is byte for byte its order, so duplicates can only be counted.
            if (role != Role.DUPLICATE && !seen.contains(number) && absent++ < EXAMPLES) {
              firstAbsent.add(generator.orderId(number));
            }
          }
        }
        sent.merge(role, count, Long::sum);
      }
    }
    ToLongFunction<Role> of = role -> sent.getOrDefault(role, 0L);
    Counts expected =
        new Counts(
            of.applyAsLong(Role.ORDER),
            of.applyAsLong(Role.MALFORMED),
            of.applyAsLong(Role.UNMATCHED),
            of.applyAsLong(Role.DUPLICATE),
            0);
    absent = Math.max(absent, expected.records() - sightings.explained());
    List<Long> seeds = dataSets(positions).stream().map(DataSet::seed).toList();
    return new SeedCheck(
        seeds, expected, absent, firstAbsent, records - expected.records() + absent, 0);
  }

  /**
   * With no other records and the world's own pipeline, the seed alone says what each count must
   * be. That catches a mistake that the job and the audit share.
   */
  public SeedCheck against(
      Counts tables, long beyondWindow, List<DataSet> dataSets, DimensionSnapshot snapshot) {
    boolean decidedBySeed =
        others == 0
            && absent == 0
            && snapshot.version() == 1
            && dataSets.stream()
                .allMatch(dataSet -> CatalogFiles.describes(snapshot.loaded(), dataSet.catalog()));
    long difference =
        Math.abs(tables.malformed() - expected.malformed())
            + Math.abs(tables.unmatched() - expected.unmatched())
            + Math.abs(tables.duplicate() + beyondWindow - expected.duplicate());
    return new SeedCheck(
        seeds, expected, absent, firstAbsent, others, decidedBySeed ? difference : 0);
  }
}
