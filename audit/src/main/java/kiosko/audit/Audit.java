package kiosko.audit;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.audit.finding.Findings;
import kiosko.audit.input.AuditInput;
import kiosko.audit.order.IdCheck;
import kiosko.audit.order.RejectionCheck;
import kiosko.audit.reconcile.AuditScope;
import kiosko.audit.reconcile.Reconciliation;
import kiosko.core.failure.Causes;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.producer.generate.DataSet;
import kiosko.producer.send.Position;
import kiosko.producer.send.Positions;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.verdict.Caveats;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.simulator.verdict.RejectedShare;
import kiosko.simulator.verdict.SeedCheck;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;

/** Accounts for every record of a topic, with its own decoder, joins and id check. */
public final class Audit {
  private static final int ATTEMPTS = 3;

  private final AuditSettings settings;
  private final TopicAdmin admin;
  private final List<String> notes = new ArrayList<>();

  private Audit(AuditSettings settings, TopicAdmin admin) {
    this.settings = settings;
    this.admin = admin;
  }

  public static Verdict run(AuditSettings settings, Consumer<String> progress) {
    try (TopicAdmin admin = new TopicAdmin(settings.kafka())) {
      return new Audit(settings, admin).audit(progress);
    }
  }

  private Verdict audit(Consumer<String> progress) {
    Optional<ConsumedOffsets> known =
        PinnedTables.lastRecord(settings.out()).map(record -> record.state().consumed());
    String name =
        requireNonNullElse(
            settings.topic(), known.map(ConsumedOffsets::topic).orElse(settings.topicIfNoTables()));
    TopicState first = admin.require(name);
    known.ifPresent(consumed -> consumed.requireSameTopic(first, settings.out()));
    // Positions first: all that they count then lies before the offsets that are fixed next.
    List<Position> positions = positions(first);
    TopicState target = admin.require(name);
    CatchUp.await(settings, admin, target, progress);

    Optional<PinnedTables> tables = PinnedTables.find(settings.out());
    if (tables.isEmpty()) {
      long pending = pending(Offsets.NONE, target);
      if (pending == 0) {
        throw PinnedTables.noTables(settings.out());
      }
      return new Verdict(
          pending,
          Counts.ZERO,
          0,
          0,
          pending,
          0,
          0,
          0,
          0,
          false,
          null,
          List.of(),
          List.of("No job has written to " + settings.out() + "."),
          Caveats.NONE);
    }
    progress.accept(
        format(
            "Checking %s against topic %s.",
            counted(tables.get().record().state().counts().records(), "row"), name));
    return judgeUntilRead(tables.get(), target, positions, progress);
  }

  /** None if this client may not read them; Kafka then does not say whether there are any. */
  private List<Position> positions(TopicState topic) {
    try {
      return new Positions(admin, topic.name()).read(topic);
    } catch (RuntimeException e) {
      if (Causes.find(e, AuthorizationException.class).isEmpty()) {
        throw e;
      }
      notes.add(
          format(
              "If kiosko produce generated this topic, it was not compared with its seed: that needs Read on topic %s-kiosko-position.",
              topic.name()));
      return List.of();
    }
  }

  /** Starts again when retention overtakes a read, and without a file that has a damaged page. */
  private Verdict judgeUntilRead(
      PinnedTables tables, TopicState target, List<Position> positions, Consumer<String> progress) {
    List<DamagedFile> damaged = new ArrayList<>(tables.enriched().damaged());
    damaged.addAll(tables.rejected().damaged());
    int earlierNotes = notes.size();
    for (int overtaken = 0; ; ) {
      try {
        return judge(tables, damaged, target, positions);
      } catch (Exception e) {
        Optional<DamagedFile> cause =
            tables.enriched().damageBehind(e).or(() -> tables.rejected().damageBehind(e));
        if (cause.isPresent() && !damaged.contains(cause.get())) {
          damaged.add(cause.get());
        } else if (Causes.find(e, OffsetOutOfRangeException.class).isPresent()
            && ++overtaken < ATTEMPTS) {
          progress.accept("Retention removed records during the audit, which starts again.");
        } else {
          throw e;
        }
        notes.subList(earlierNotes, notes.size()).clear();
      }
    }
  }

  private Verdict judge(
      PinnedTables tables, List<DamagedFile> damaged, TopicState target, List<Position> positions) {
    DimensionSnapshot snapshot = tables.snapshotWithoutRows();
    AuditInput input =
        new AuditInput(
            settings.spark().newSession(snapshot.pipeline().timezone()),
            settings.kafka(),
            tables,
            damaged);
    ConsumedOffsets consumed = tables.record().state().consumed();
    Offsets earliest = admin.require(target.name()).earliest();
    Optional<Boolean> compacts = admin.isCompacted(target.name());
    if (compacts.isEmpty()) {
      notes.add(
          "Without DescribeConfigs on the topic, it is not known whether Kafka compacts it. A row whose record is gone counts as expired.");
    }
    boolean wholeTopic =
        !compacts.orElse(false)
            && Offsets.NONE.reaches(earliest.max(consumed.start()))
            && positions.stream().allMatch(position -> consumed.end().reaches(position.ends()));
    List<DataSet> seeds = wholeTopic ? SeedCheck.dataSets(positions) : List.of();

    Reconciliation.Result ledger =
        new Reconciliation(input, settings.kafka(), new AuditScope(consumed, earliest))
            .run(seeds, compacts.orElse(true));
    Counts counts = ledger.tables().counts();
    Findings findings =
        ledger
            .tables()
            .findings()
            .addAll(IdCheck.run(input, counts.enriched()))
            .addAll(RejectionCheck.run(input));
    Findings aborted = AbortedRowCheck.run(input, settings.kafka(), findings);
    long compacted = findings.count(Kind.COMPACTED) - aborted.count(Kind.WRONG);
    findings.addAll(aborted);
    findings.addAll(RejectionCheck.conflictsWithLegacyRows(input, findings));

    long beyondWindow = findings.count(Kind.BEYOND_WINDOW);
    SeedCheck seed =
        seeds.isEmpty() || compacted > 0
            ? null
            : SeedCheck.of(positions, ledger.sightings(), ledger.records())
                .against(
                    counts,
                    beyondWindow,
                    seeds,
                    new SnapshotStore(settings.out()).read(snapshot.version()));
    long expired = ledger.tables().expired() + compacted;
    long pending = pending(consumed.end(), target);
    // Where records have expired, the job's own count is all that can show a row to be gone or
    // added.
    long surplus =
        expired + consumed.start().distanceTo(earliest) == 0
            ? 0
            : counts.records() - tables.record().state().counts().records();
    long missing =
        Math.max(findings.count(Kind.MISSING), -surplus) + (seed == null ? 0 : seed.absent());
    long doubled = findings.count(Kind.DOUBLED);
    long wrong = Math.max(findings.count(Kind.WRONG), surplus - doubled);
    if (missing + doubled + wrong == 0 && seed != null) {
      wrong = seed.miscounted();
    }
    ExcusedRejects excused = ExcusedRejects.count(input, counts, findings);
    Caveats caveats =
        new Caveats(
            findings.count(Kind.LEGACY_ROW),
            excused.legacy(),
            excused.tombstones(),
            snapshot.pipeline().maxRejected(),
            Stream.concat(tables.tampering().stream(), damaged.stream().map(DamagedFile::problem))
                .toList(),
            Notes.unread(
                consumed, tables.record().state().counts(), compacts.orElse(compacted > 0)),
            ledger.tables().incomplete());
    notes.addAll(Notes.on(consumed, counts, caveats, snapshot.pipeline()));
    boolean hasConflicts =
        counts.conflict() > excused.legacy().conflict() && !snapshot.pipeline().keepFirst();
    if (hasConflicts || RejectedShare.of(counts, caveats).isTooHigh()) {
      notes.addAll(Notes.onSomeRejects(input.rejected(), counts));
    }
    return new Verdict(
        ledger.records() + expired + pending,
        counts,
        expired,
        consumed.skippedOffsets(),
        pending,
        missing,
        doubled,
        wrong,
        beyondWindow,
        snapshot.pipeline().keepFirst(),
        seed,
        named(findings.examples(), target.name(), input.rulesOf(snapshot)),
        List.copyOf(notes),
        caveats);
  }

  /**
   * Counted by reading, since markers take up offsets. What an open transaction holds is pending
   * too.
   */
  private long pending(Offsets read, TopicState target) {
    TopicState now = admin.require(target.name());
    Offsets from = read.max(now.earliest());
    long lost = Offsets.NONE.equals(read) ? 0 : read.distanceTo(now.earliest());
    if (lost > 0) {
      notes.add(
          format(
              "Retention has removed %s that the job had not read; they count as pending.",
              counted(lost, "offset")));
    }
    long open =
        count(
            from.max(now.stable()).rangesTo(target.end()),
            target.name(),
            IsolationLevel.READ_UNCOMMITTED);
    if (open > 0) {
      notes.add(format("An open transaction holds back %s.", counted(open, "record")));
    }
    return lost
        + open
        + count(
            from.rangesTo(now.stable().min(target.end())),
            target.name(),
            IsolationLevel.READ_COMMITTED);
  }

  private long count(List<OffsetRange> ranges, String topic, IsolationLevel isolation) {
    if (ranges.isEmpty()) {
      return 0;
    }
    LongAdder records = new LongAdder();
    try (RangeReader reader = new RangeReader(settings.kafka(), topic, isolation)) {
      ranges.forEach(range -> reader.read(range, record -> records.increment()));
    }
    return records.sum();
  }

  /** Looks up, in the topic, the ids of the examples that lack one. */
  private List<Finding> named(List<Finding> examples, String topic, ReferenceModel rules) {
    if (examples.isEmpty()) {
      return examples;
    }
    TopicState state = admin.require(topic);
    List<Finding> named = new ArrayList<>();
    try (RangeReader reader = RangeReader.committed(settings.kafka(), topic)) {
      for (Finding finding :
          examples.stream().filter(example -> example.kind() != Kind.COMPACTED).toList()) {
        named.add(finding);
        if (finding.order() == null
            && finding.offset() >= state.earliest().at(finding.partition())
            && finding.offset() < state.stable().at(finding.partition())) {
          reader.read(
              new OffsetRange(finding.partition(), finding.offset(), finding.offset() + 1),
              record -> {
                @Nullable Object[] order = rules.newDecoder().decode(record.value());
                named.set(
                    named.size() - 1, finding.about(order == null ? null : rules.idOf(order)));
              });
        }
      }
    }
    return named;
  }
}
