package kiosko.audit.check;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.RecordGenerator;
import kiosko.producer.generate.RecordGenerator.Role;
import kiosko.producer.send.Position;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.SeedCheck;
import org.roaringbitmap.longlong.LongIterator;

/** Compares a generated topic, and the tables' counts, with what the producer says that it sent. */
final class SeedComparison {
  private SeedComparison() {}

  static List<DataSet> dataSets(List<Position> positions) {
    return positions.stream()
        .map(Position::generated)
        .filter(Objects::nonNull)
        .map(Position.Generated::dataSet)
        .distinct()
        .toList();
  }

  /** The sightings must be of the whole topic, up to the positions at least. */
  static SeedCheck run(AuditInput input, List<Position> positions, Reconciliation records) {
    SeedSightings topic = records.topic();
    Map<Role, Long> sent = new EnumMap<>(Role.class);
    List<String> firstAbsent = new ArrayList<>();
    long absent = 0;
    long rows = 0;
    for (Position position : positions) {
      Position.Generated run = position.generated();
      if (run == null) {
        continue;
      }
      RecordGenerator generator = new RecordGenerator(run.dataSet());
      for (Role role : generator.roles()) {
        // The numbers seen and the numbers sent both rise, so one pass compares them.
        LongIterator seen = topic.of(run.dataSet(), role).getLongIterator();
        long lastSeen = -1;
        long count = 0;
        for (long index = 0; index < position.sent(); index++) {
          long number = run.shard().orderNumber(index);
          if (generator.has(role, number)) {
            count++;
            rows += generator.rowsOf(role, number);
            while (lastSeen < number && seen.hasNext()) {
              lastSeen = seen.next();
            }
            // A duplicate is byte for byte its order, so duplicates can only be counted.
            if (role != Role.DUPLICATE && lastSeen != number && absent++ < Finding.MAX_EXAMPLES) {
              firstAbsent.add(generator.orderId(number - role.delay()));
            }
          }
        }
        sent.merge(role, count, Long::sum);
      }
    }
    Counts expected =
        new Counts(
            Stream.of(Role.ORDER, Role.CHANGE, Role.LAST_CHANGE)
                .mapToLong(role -> sent.getOrDefault(role, 0L))
                .sum(),
            sent.getOrDefault(Role.MALFORMED, 0L),
            sent.getOrDefault(Role.UNMATCHED, 0L),
            sent.getOrDefault(Role.DUPLICATE, 0L),
            0,
            sent.getOrDefault(Role.FILTERED, 0L),
            rows);
    absent = Math.max(absent, expected.records() - topic.generated);
    long others = topic.records - expected.records() + absent;
    Counts tables = records.tables().total().counts();
    long beyondWindow = records.tables().findings.count(Finding.Kind.BEYOND_WINDOW);
    long difference =
        Math.abs(tables.malformed() - expected.malformed())
            + Math.abs(tables.unmatched() - expected.unmatched())
            + Math.abs(tables.duplicate() + beyondWindow - expected.duplicate())
            + Math.abs(tables.filtered() - expected.filtered())
            + (beyondWindow > 0 ? 0 : Math.abs(tables.rows() - expected.rows()));
    // With no other records, and the generator's own pipeline, the seed alone decides each count.
    // That catches a mistake that the job and the audit share.
    boolean isMiscounted =
        difference > 0
            && input.commit.state().counts().erased() == 0
            && others == 0
            && absent == 0
            && usesCatalog(input, dataSets(positions));
    List<Long> seeds = dataSets(positions).stream().map(DataSet::seed).toList();
    return new SeedCheck(
        seeds, expected, absent, firstAbsent, others, isMiscounted ? difference : 0);
  }

  private static boolean usesCatalog(AuditInput input, List<DataSet> dataSets) {
    return input.current.version() == 1
        && dataSets.stream()
            .allMatch(
                dataSet ->
                    CatalogFiles.describes(
                        input.withDimensions(1).value().snapshot().loaded(), dataSet));
  }
}
