package kiosko.job;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static kiosko.core.failure.Setting.OUT;
import static kiosko.core.failure.Setting.SKIP_LOST;
import static kiosko.core.failure.Setting.START;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.collect.ImmutableSortedMap;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Time;
import kiosko.job.commit.BatchCommitter;
import kiosko.job.dedup.IndexLoader;
import kiosko.job.enrich.PipelineChange;
import kiosko.job.metrics.JobObserver;
import kiosko.job.source.StartPoint;
import kiosko.job.source.TopicContinuity;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitId;
import kiosko.tables.commit.CommitSizes;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.PendingRetry;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.correction.Corrector;
import kiosko.tables.correction.CurrentUpdate;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.delta.TableChange;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.apache.spark.sql.SparkSession;

/**
 * Opens the tables for a topic: at the first start, at every later one, and after every failure.
 */
record Recovery(
    SparkSession spark,
    JobSettings settings,
    TopicAdmin admin,
    TopicState topic,
    JobObserver observer) {
  BatchCommitter open(WriterLock lock, DimensionSnapshot wanted, Time time) throws IOException {
    OutFolder out = settings.out();
    SnapshotStore snapshots = new SnapshotStore(out);
    Optional<TableCommitter> existing = TableCommitter.recover(out, lock);
    DimensionSnapshot stored =
        existing.isPresent()
            ? snapshots.read(existing.get().state().dimensionsVersion()).sharingRowsWith(wanted)
            : snapshots.write(wanted);
    TableCommitter tables = existing.orElseGet(() -> create(lock, stored));
    finishErasure(new Corrector(tables, lock));
    requireSameSource(tables.state().consumed());
    requireCompatiblePipeline(stored, wanted, tables.state().counts());
    try {
      TopicContinuity continuity =
          new TopicContinuity(spark, admin, tables, settings.source(), wanted.pipeline());
      // Damage is refused now, and not by a compaction or a reader much later.
      Stream.of(Table.values()).forEach(table -> tables.files(table).requireUndamaged());
      continuity.require(stored);
      addColumnsOfRejected(tables);
      setHistory(tables, stored.pipeline(), wanted.pipeline());
      skipLostOffsets(tables);
      CommittedState next =
          tables
              .state()
              .with(tables.state().consumed().identifiedBy(topic))
              .with(resizeWindow(tables, stored));
      // The index refers to a commit by its id, which an earlier release's commits lack.
      if (!next.equals(tables.state()) || tables.record().id().epoch() == CommitId.UNKNOWN) {
        commit(tables, next);
      }
      announceWhatGoesOn(tables.state());
      return new BatchCommitter(
          spark,
          tables,
          stored,
          // The two pipelines agree on items, unless nothing is enriched yet.
          new IndexLoader(spark, tables.files(Table.ENRICHED), stored)
              .open(
                  tables,
                  lock,
                  wanted,
                  settings.indexCopies(),
                  tables.state().consumed().end().distanceTo(topic.stable()),
                  observer::notice),
          continuity::require,
          settings.source(),
          settings.registry(),
          observer,
          time);
    } catch (Exception e) {
      Stream.of(Table.values()).forEach(table -> tables.files(table).refuseIfDamageCaused(e));
      throw e;
    }
  }

  private void finishErasure(Corrector corrector) throws IOException {
    if (corrector.tables().state().corrections().purgeDue()) {
      observer.notice("Finishing an erasure that was interrupted.");
      corrector.purge(new CurrentUpdate(spark.newSession(), corrector, observer::notice)::run);
    }
  }

  /** Tells the user of options of an earlier run that still apply. */
  private void announceWhatGoesOn(CommittedState state) {
    if (state.window().forgets() && settings.duplicateWindow() == null) {
      observer.notice(
          format(
              "These tables have a duplicate window, so an id that returns much later is enriched again. To end that, give %s none.",
              Setting.DUPLICATE_WINDOW));
    }
    if (state.retry().askedUpTo() != PendingRetry.NOT_ASKED && !settings.retryRejected()) {
      observer.notice("Going on with the retry of rejected records that an earlier run began.");
    }
  }

  private TableCommitter create(WriterLock lock, DimensionSnapshot snapshot) {
    StartPoint start = requireNonNullElse(settings.source().start(), StartPoint.EARLIEST);
    Offsets offsets = start.offsetsIn(topic, admin);
    ConsumedOffsets consumed =
        new ConsumedOffsets(topic.name(), topic.id(), start.label(), offsets, offsets, List.of());
    DuplicateWindow window = DuplicateWindow.empty(List.of(wantedSize(0)));
    return TableCommitter.create(
        settings.out(),
        lock,
        Columns.enriched(snapshot),
        new CommittedState(consumed, snapshot.version(), Counts.ZERO, window, PendingRetry.NONE));
  }

  private void requireSameSource(ConsumedOffsets consumed) {
    consumed.requireSameTopic(topic, settings.out());
    StartPoint start = settings.source().start();
    if (start != null && !start.label().equals(consumed.startedAt())) {
      throw new RefusedException(
          "%s is for a first run, and %s was started at %s. Leave it out to go on, or give a new %s.",
          START, settings.out(), consumed.startedAt(), OUT);
    }
  }

  /** Until an order is enriched, the pipeline may change in any way but its filter. */
  private void requireCompatiblePipeline(
      DimensionSnapshot stored, DimensionSnapshot wanted, Counts counts) {
    if (counts.filtered() > 0) {
      PipelineChange.requireSameFilter(stored, wanted, settings.out());
    }
    if (counts.enriched() + counts.erased() == 0) {
      if (counts.filtered() > 0) {
        PipelineChange.requireFilterReadsTheSame(stored, wanted, settings.out());
      }
      return;
    }
    PipelineChange.requireCompatible(stored, wanted, settings.out());
    List<String> changed = PipelineChange.fieldsReadOtherwise(stored, wanted);
    if (!changed.isEmpty()) {
      observer.notice(
          format(
              "The pipeline now reads %s in another way. The %s enriched so far stay as they were read, and a resend of one may be a conflict. To correct them, use a new %s.",
              String.join(", ", changed), counted(counts.enriched(), "order"), OUT));
    }
  }

  /** An earlier release's {@code rejected} lacks some columns, such as the timestamp. */
  private void addColumnsOfRejected(TableCommitter tables) throws IOException {
    if (!tables.delta(Table.REJECTED).columnNames().contains(Columns.TIMESTAMP)) {
      tables.commit(
          Table.REJECTED, TableChange.NONE.withColumns(Columns.REJECTED), observer::reached);
    }
  }

  /**
   * If neither pipeline sets {@code history}, the tables keep any retention that the user gave
   * them.
   */
  private void setHistory(TableCommitter tables, Pipeline stored, Pipeline wanted)
      throws IOException {
    Duration history = requireNonNullElse(wanted.history(), DeltaTable.DEFAULT_HISTORY);
    if ((stored.history() != null || wanted.history() != null)
        && !Stream.of(Table.values())
            .allMatch(table -> tables.delta(table).retention().equals(history))) {
      TableChange change = TableChange.NONE.withHistory(history);
      tables.commit(change, change, tables.state(), observer::reached);
    }
  }

  private void skipLostOffsets(TableCommitter tables) throws IOException {
    ConsumedOffsets consumed = tables.state().consumed();
    List<OffsetRange> lost = consumed.end().rangesTo(topic.earliest());
    if (lost.isEmpty()) {
      return;
    }
    String ranges = lost.stream().map(OffsetRange::toString).collect(joining("; "));
    if (!settings.source().skipLost()) {
      throw new RefusedException(
          "Retention removed records of topic %s before the job read them: %s. To go on without them, run once with %s; verify will report the gap.",
          topic.name(), ranges, SKIP_LOST);
    }
    commit(tables, tables.state().with(consumed.skippingTo(topic.earliest())));
    observer.notice("Skipped what retention removed: " + ranges + ".");
  }

  /** A size that the user chose stays with the tables. */
  private DuplicateWindow resizeWindow(TableCommitter tables, DimensionSnapshot snapshot) {
    DuplicateWindow stored = tables.state().window();
    DuplicateWindow window =
        settings.duplicateWindow() == null && stored.size().chosen()
            ? stored
            : stored.resized(wantedSize(tables.nextSequence()));

    long rows = tables.state().counts().enriched();
    boolean fits =
        window.orders() == stored.orders()
            && window.remembered() >= Math.min(rows, window.orders());
    if (rows == 0 || fits) {
      return window;
    }
    return window.refilled(
        window.forgets()
            ? CommitSizes.of(
                tables.files(Table.ENRICHED).read(spark, Columns.enriched(snapshot)),
                snapshot.pipeline())
            : ImmutableSortedMap.of(tables.record().sequence(), rows));
  }

  private DuplicateWindow.Size wantedSize(long firstSequence) {
    long orders = requireNonNullElse(settings.duplicateWindow(), DuplicateWindow.UNLIMITED);
    return new DuplicateWindow.Size(firstSequence, orders, orders != DuplicateWindow.UNLIMITED);
  }

  private void commit(TableCommitter tables, CommittedState next) throws IOException {
    tables.commit(TableChange.NONE, TableChange.NONE, next, observer::reached);
  }
}
