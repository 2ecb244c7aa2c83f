package kiosko.audit.check;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.ListIterator;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.audit.check.LastPass.AuditedBlock;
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
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs every check on one pinned state of the tables, and adds up the verdict. */
public final class Checks {
  private static final Logger LOG = LoggerFactory.getLogger(Checks.class);

  private final AuditInput input;
  private final TopicAdmin admin;
  private final List<String> damage;
  private final @Nullable CurrentCheck currentCheck;
  private final Optional<PinnedOutput> output;

  public Checks(
      SparkSettings spark,
      TopicAdmin admin,
      PinnedTables tables,
      Optional<PinnedCurrent> follower,
      Optional<PinnedOutput> output,
      List<DamagedFile> damaged,
      boolean incremental) {
    this.input = new AuditInput(spark, admin.connection(), tables, damaged, incremental);
    this.admin = admin;
    this.output = output;
    this.damage = new ArrayList<>(tables.tampering());
    damaged.forEach(file -> damage.add(file.problem()));
    input.increment.changedFiles().stream()
        .filter(unused -> damaged.isEmpty())
        .forEach(damage::add);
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
                    new CurrentCheck(input, pinned, AuditInput.readable(pinned.files(), damaged)))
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
    input.increment.note().ifPresent(notes::add);
    boolean isWhole =
        input.increment.blocks() == null
            && !compacts.orElse(false)
            && coversAllSent(earliest, positions);
    if (input.increment.blocks() != null && !SeedComparison.dataSets(positions).isEmpty()) {
      notes.add("Only a full audit compares the topic with the producer's seed.");
    }
    List<DataSet> seeds = isWhole ? SeedComparison.dataSets(positions) : List.of();

    // The table current goes first, since its replaced files are soon deleted.
    Findings inCurrent = currentCheck == null ? new Findings() : currentCheck.findings(notes);
    CurrentCounts currentCounts = currentCheck == null ? null : currentCheck.counts();
    // In the background, on the cores that the other checks leave idle.
    Background<Findings> recomputed =
        new Background<>(
            "recompute",
            () -> {
              // Surveys the files now, for the record of this pass.
              List<AuditedFile> unused = input.increment.files();
              return RejectionCheck.run(input).addAll(DerivedCheck.run(input));
            });
    Reconciliation records;
    try {
      records = Reconciliation.run(input, earliest, compacts.orElse(true), seeds);
      records
          .tables()
          .findings
          .addAll(IdCheck.run(input, input.commit.state().counts().enriched()));
    } finally {
      recomputed.await();
    }
    Findings findings = records.tables().findings.addAll(recomputed.get());
    findings.addAll(inCurrent);
    Optional<OutputCheck.Result> published =
        output.map(pinned -> OutputCheck.run(input, admin, pinned));
    published.ifPresent(result -> findings.addAll(result.findings()));
    Findings aborted = AbortedRowCheck.run(input, findings);
    findings.addAll(aborted);
    findings.addAll(RejectionCheck.conflictsWithLegacyRows(input, findings));
    long compacted = findings.count(Kind.COMPACTED) - aborted.count(Kind.WRONG);
    SeedCheck seed =
        seeds.isEmpty() || compacted > 0 ? null : SeedComparison.run(input, positions, records);
    long pending =
        PendingRecords.count(admin, input.consumed.end(), target, notes)
            + input.commit.state().retry().unmatched();
    List<AuditedBlock> blocks = auditedBlocks(records.tables(), aborted);
    Tally tables = new Tally();
    blocks.forEach(block -> tables.add(block.tally()));
    long takenOver =
        input.increment.takenOver().stream()
            .mapToLong(block -> block.tally().counts().records() - block.tally().expired())
            .sum();
    boolean anyExpired = tables.expired + input.consumed.start().distanceTo(earliest) > 0;
    long expired = tables.expired + settleUnstored(tables, anyExpired || compacts.orElse(true));
    Errors errors = errors(tables, findings, seed, anyExpired);
    Caveats caveats = caveats(tables, findings, compacts.orElse(compacted > 0));
    notes.addAll(Notes.on(input, tables.counts(), caveats));
    notes.addAll(Notes.onFilterAndCurrent(input, tables.counts(), currentCounts));
    published.ifPresent(result -> notes.addAll(result.notes()));
    Verdict verdict =
        new Verdict(
            records.topic().records
                + takenOver
                + expired
                + pending
                - input.commit.state().retry().unmatched(),
            tables.counts(),
            expired,
            input.consumed.skippedOffsets(),
            pending,
            errors.missing,
            errors.doubled,
            errors.wrong,
            tables.beyondWindow,
            input.current.pipeline().keepFirst(),
            seed,
            withIds(findings.examples(), target.name()),
            List.copyOf(notes),
            caveats,
            currentCounts,
            published.map(OutputCheck.Result::counts).orElse(null));
    remember(verdict, blocks, published.map(OutputCheck.Result::checked).orElse(null));
    return verdict;
  }

  /**
   * Adopts the job's counts of filtered and erased records, if their sum fits the audit's. Only the
   * sum can be compared, since a record can be both. Returns how many of those records Kafka no
   * longer has.
   */
  private long settleUnstored(Tally tables, boolean mayBeGone) {
    Counts committed = input.commit.state().counts();
    long gone = committed.filtered() + committed.erased() - tables.filtered - tables.erased;
    if (gone < 0 || (gone > 0 && !mayBeGone)) {
      return 0;
    }
    tables.filtered = committed.filtered();
    tables.erased = committed.erased();
    return gone;
  }

  /**
   * The blocks that were read, with the findings added to their tallies, and those taken over from
   * the last pass.
   */
  private List<AuditedBlock> auditedBlocks(BlockChecksums read, Findings aborted) {
    Function<Block.Key, Tally> tallyOf = key -> read.blocks.getOrDefault(key, new Block()).tally;
    read.findings.forEach(Kind.COMPACTED, key -> tallyOf.apply(key).expired++);
    aborted.forEach(Kind.WRONG, key -> tallyOf.apply(key).expired--);
    read.findings.forEach(Kind.BEYOND_WINDOW, key -> tallyOf.apply(key).beyondWindow++);
    Set<Block.Key> withLegacy = new HashSet<>();
    Stream.of(Kind.LEGACY_ROW, Kind.LEGACY_REJECT)
        .forEach(kind -> read.findings.forEach(kind, withLegacy::add));
    return Stream.concat(
            read.blocks.keySet().stream()
                .map(
                    key ->
                        new AuditedBlock(
                            key, tallyOf.apply(key).stored(), withLegacy.contains(key))),
            input.increment.takenOver().stream())
        .toList();
  }

  /**
   * Stores a pass. A full audit that finds errors deletes the last one. An incremental audit that
   * fails keeps it, so the next reads the same blocks again.
   */
  private void remember(
      Verdict verdict, List<AuditedBlock> blocks, OutputCheck.@Nullable Checked published) {
    OutFolder out = input.snapshots.out();
    try {
      if (verdict.ok()) {
        new LastPass(
                input.commit.id(),
                out.storage().time().millis(),
                LastPass.hashOf(input.current.pipeline()),
                input.current.version(),
                LastPass.hashOfSnapshots(out, input.current.version()),
                input.consumed.end(),
                input.increment.files(),
                blocks,
                published)
            .write(out);
      } else if (input.increment.blocks() == null
          && verdict.missing() + verdict.doubled() + verdict.wrong() + damage.size() > 0) {
        LastPass.delete(out);
      }
    } catch (IOException e) {
      // Someone who may only read the tables can still audit them.
      LOG.warn("The pass was not recorded", e);
    }
  }

  private boolean coversAllSent(Offsets earliest, List<Position> positions) {
    return Offsets.NONE.reaches(earliest.max(input.consumed.start()))
        && positions.stream().allMatch(position -> input.consumed.end().reaches(position.ends()));
  }

  private record Errors(long missing, long doubled, long wrong) {}

  private Errors errors(
      Tally tables, Findings findings, @Nullable SeedCheck seed, boolean anyExpired) {
    // Where records have expired, only the job's own count can show that a row is gone or added.
    Counts committed = input.commit.state().counts();
    long surplus =
        anyExpired
            ? tables.rows + tables.counts().rejected() - committed.rows() - committed.rejected()
            : 0;
    long absent = seed == null ? 0 : seed.absent();
    long missing = Math.max(findings.count(Kind.MISSING), -surplus) + absent;
    long doubled = findings.count(Kind.DOUBLED);
    long wrong = Math.max(findings.count(Kind.WRONG), surplus - doubled);
    boolean noneFound = missing + doubled + wrong == 0;
    long miscounted =
        Math.max(
            Math.abs(tables.filtered - committed.filtered())
                + Math.abs(tables.erased - committed.erased()),
            seed == null ? 0 : seed.miscounted());
    return new Errors(missing, doubled, noneFound ? miscounted : wrong);
  }

  private Caveats caveats(Tally tables, Findings findings, boolean compacted) {
    return new Caveats(
        findings.count(Kind.LEGACY_ROW),
        RejectionCheck.legacyByReason(input, findings),
        tables.tombstones,
        input.current.pipeline().maxRejected(),
        damage,
        Notes.unread(input, compacted),
        tables.incomplete(input.current.pipeline().hasItems() ? "row" : "order"),
        input.increment.notReadAgain());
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
