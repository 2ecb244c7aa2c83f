package kiosko.audit.check;

import java.util.ArrayList;
import java.util.List;
import java.util.ListIterator;
import java.util.Optional;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Background;
import kiosko.producer.generate.DataSet;
import kiosko.producer.send.Position;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.wire.RawRecord;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.verdict.Caveats;
import kiosko.simulator.verdict.CurrentCounts;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.simulator.verdict.SeedCheck;
import kiosko.simulator.verdict.Verdict;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.current.PinnedCurrent;
import kiosko.tables.delta.DamagedFile;
import org.jspecify.annotations.Nullable;

/** Runs every check on one pinned state of the tables, and adds up the verdict. */
public final class Checks {
  private final AuditInput input;
  private final TopicAdmin admin;
  private final List<String> damage;
  private final @Nullable CurrentCheck currentCheck;

  public Checks(
      SparkSettings spark,
      TopicAdmin admin,
      PinnedTables tables,
      Optional<PinnedCurrent> follower,
      List<DamagedFile> damaged) {
    this.input = new AuditInput(spark, admin.connection(), tables, damaged);
    this.admin = admin;
    this.damage = new ArrayList<>(tables.tampering());
    damaged.forEach(file -> damage.add(file.problem()));
    Optional<PinnedCurrent> followed =
        follower.filter(unused -> input.current.pipeline().hasVersions());
    followed.flatMap(pinned -> pinned.problem(input.commit)).ifPresent(damage::add);
    if (followed.isEmpty()
        && input.current.pipeline().hasVersions()
        && input.commit.state().counts().rows() > 0) {
      damage.add("There is no table current. Run enrich, which builds it.");
    }
    this.currentCheck =
        followed
            .map(
                pinned ->
                    new CurrentCheck(
                        input, pinned.position(), AuditInput.readable(pinned.files(), damaged)))
            .orElse(null);
  }

  /** {@code target} is how far the job should have read. This adds to {@code notes}. */
  public Verdict run(TopicState target, List<Position> positions, List<String> notes) {
    Offsets earliest = admin.require(target.name()).earliest();
    Optional<Boolean> compacts = admin.isCompacted(target.name());
    if (compacts.isEmpty()) {
      notes.add(
          "Without DescribeConfigs on the topic, it is not known whether Kafka compacts it. A row whose record is gone counts as expired.");
    }
    boolean isWhole = !compacts.orElse(false) && coversAllSent(earliest, positions);
    List<DataSet> seeds = isWhole ? SeedComparison.dataSets(positions) : List.of();

    // First, since its replaced files are not kept for long.
    Findings inCurrent = currentCheck == null ? new Findings() : currentCheck.findings();
    CurrentCounts currentCounts = currentCheck == null ? null : currentCheck.counts();
    // These take the cores that planning and the ends of stages leave idle.
    Background<Findings> recomputed =
        new Background<>(
            "recompute", () -> RejectionCheck.run(input).addAll(DerivedCheck.run(input)));
    Reconciliation records;
    try {
      records = Reconciliation.run(input, earliest, compacts.orElse(true), seeds);
      records.tables().findings.addAll(IdCheck.run(input, records.tables().enriched));
    } finally {
      recomputed.await();
    }
    BlockChecksums tables = records.tables();
    Findings findings = tables.findings.addAll(recomputed.get());
    findings.addAll(inCurrent);
    Findings aborted = AbortedRowCheck.run(input, findings);
    findings.addAll(aborted);
    findings.addAll(RejectionCheck.conflictsWithLegacyRows(input, findings));
    long compacted = findings.count(Kind.COMPACTED) - aborted.count(Kind.WRONG);
    SeedCheck seed =
        seeds.isEmpty() || compacted > 0 ? null : SeedComparison.run(input, positions, records);
    long pending = PendingRecords.count(admin, input.consumed.end(), target, notes);

    boolean anyExpired =
        tables.expired + compacted + input.consumed.start().distanceTo(earliest) > 0;
    // A filtered record that Kafka has removed is only in the job's count.
    long expiredFiltered =
        anyExpired || compacts.orElse(true)
            ? Math.max(0, input.commit.state().counts().filtered() - tables.filtered)
            : 0;
    tables.filtered += expiredFiltered;
    long expired = tables.expired + compacted + expiredFiltered;
    Errors errors = errors(tables, seed, anyExpired);

    Caveats caveats = caveats(tables, compacts.orElse(compacted > 0));
    notes.addAll(Notes.on(input, tables.counts(), caveats));
    notes.addAll(Notes.onFilterAndCurrent(input, tables.counts(), currentCounts));
    return new Verdict(
        records.topic().records + expired + pending,
        tables.counts(),
        expired,
        input.consumed.skippedOffsets(),
        pending,
        errors.missing,
        errors.doubled,
        errors.wrong,
        findings.count(Kind.BEYOND_WINDOW),
        input.current.pipeline().keepFirst(),
        seed,
        withIds(findings.examples(), target.name()),
        List.copyOf(notes),
        caveats,
        currentCounts);
  }

  private boolean coversAllSent(Offsets earliest, List<Position> positions) {
    return Offsets.NONE.reaches(earliest.max(input.consumed.start()))
        && positions.stream().allMatch(position -> input.consumed.end().reaches(position.ends()));
  }

  private record Errors(long missing, long doubled, long wrong) {}

  private Errors errors(BlockChecksums tables, @Nullable SeedCheck seed, boolean anyExpired) {
    // Where records have expired, only the job's own count can show that a row is gone or added.
    Counts committed = input.commit.state().counts();
    long surplus =
        anyExpired
            ? tables.rows + tables.counts().rejected() - committed.rows() - committed.rejected()
            : 0;
    long absent = seed == null ? 0 : seed.absent();
    long missing = Math.max(tables.findings.count(Kind.MISSING), -surplus) + absent;
    long doubled = tables.findings.count(Kind.DOUBLED);
    long wrong = Math.max(tables.findings.count(Kind.WRONG), surplus - doubled);
    boolean noneFound = missing + doubled + wrong == 0;
    long miscounted =
        Math.max(
            Math.abs(tables.filtered - committed.filtered()), seed == null ? 0 : seed.miscounted());
    return new Errors(missing, doubled, noneFound ? miscounted : wrong);
  }

  private Caveats caveats(BlockChecksums tables, boolean compacted) {
    return new Caveats(
        tables.findings.count(Kind.LEGACY_ROW),
        RejectionCheck.legacyByReason(input, tables.findings),
        tables.tombstones,
        input.current.pipeline().maxRejected(),
        damage,
        Notes.unread(input, compacted),
        tables.incomplete(input.current.pipeline().hasItems() ? "row" : "order"));
  }

  /** The examples to show. One that lacks its order's id gets it from the topic, if it is there. */
  private List<Finding> withIds(List<Finding> examples, String name) {
    List<Finding> shown = new ArrayList<>(examples);
    shown.removeIf(example -> example.kind() == Kind.COMPACTED);
    if (shown.isEmpty()) {
      return shown;
    }
    TopicState topic = admin.require(name);
    ReferenceModel reference = input.modelOf(input.current).reference();
    try (RangeReader<byte[]> reader = RangeReader.committed(input.kafka, name)) {
      for (ListIterator<Finding> each = shown.listIterator(); each.hasNext(); ) {
        Finding example = each.next();
        long offset = example.offset();
        if (example.order() == null
            && offset >= topic.earliest().at(example.partition())
            && offset < topic.stable().at(example.partition())) {
          reader.read(
              new OffsetRange(example.partition(), offset, offset + 1),
              record -> {
                @Nullable Object[] order = reference.newDecoder().order(RawRecord.ofBytes(record));
                each.set(order == null ? example : example.about(reference.idOf(order)));
              });
        }
      }
    }
    return shown;
  }
}
