package kiosko.job.commit;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.job.dedup.ConflictLookup;
import kiosko.job.dedup.DuplicateIndex;
import kiosko.job.enrich.Enrichment;
import kiosko.job.enrich.PlanCheck;
import kiosko.job.metrics.CommitReport;
import kiosko.job.metrics.JobObserver;
import kiosko.job.source.BatchSize;
import kiosko.job.source.MicroBatch;
import kiosko.job.source.SourceSettings;
import kiosko.job.source.TopicContinuity;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitPoint;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.FileLayout;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.maintenance.TableMaintenance;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Takes records into the tables: a batch from the topic, or rejected records that are retried. Each
 * ends in one {@link TableCommitter#commit}. Only the job's thread uses it.
 */
public final class BatchCommitter implements AutoCloseable {
  private final SparkSession spark;
  private final TableCommitter tables;
  private final DuplicateIndex index;
  private final TopicContinuity continuity;
  private final @Nullable SchemaRegistry registry;
  private final JobObserver observer;
  private final Time time;
  private final RejectionGuard guard;
  private final ConflictLookup conflicts;
  private final TableMaintenance maintenance;
  // Compaction reads it on another thread, for the columns, which only ever grow.
  private volatile DimensionSnapshot snapshot;
  private @Nullable Enrichment enrichment;
  private boolean committing;

  public BatchCommitter(
      SparkSession spark,
      TableCommitter tables,
      DimensionSnapshot snapshot,
      DuplicateIndex index,
      TopicContinuity continuity,
      SourceSettings source,
      @Nullable SchemaRegistry registry,
      JobObserver observer,
      Time time) {
    this.guard = new RejectionGuard(source.skipTruncate());
    this.spark = spark;
    this.tables = tables;
    this.snapshot = snapshot;
    this.index = index;
    this.continuity = continuity;
    this.registry = registry;
    this.observer = observer;
    this.time = time;
    this.conflicts = new ConflictLookup(spark, time);
    this.maintenance =
        new TableMaintenance(
            tables, this::compact, Background.newThreads("table-maintenance"), observer);
  }

  /** The joins and derived columns of the snapshot in use. */
  public Enrichment enrichment() {
    if (enrichment == null) {
      enrichment = new Enrichment(spark, snapshot);
    }
    return enrichment;
  }

  /** Takes a batch from top to bottom. Its query reads into {@code chunk}. */
  public void commit(MicroBatch batch, TaskChunk chunk, BatchSize size) throws IOException {
    Stopwatch took = time.stopwatch();
    CommittedState before = tables.state();
    PlanCheck.require(batch.plan(), snapshot.loaded().dimensions().size());
    batch.requireStartsAt(before.consumed().end());
    if (batch.ranges().isEmpty()) {
      return;
    }
    WrittenBatch written;
    try (PendingBatch pending = new PendingBatch(tables, index, conflicts)) {
      // In one pass, the executors decode, join, deduplicate and write the records.
      written = pending.write(batch.rows(), enrichment(), chunk);
      size.observe(written.counts().records(), written.bytes());
      batch.planNext().run();
      continuity.require(snapshot);
      guard.check(snapshot.pipeline(), before.counts(), this::countStoredTombstones, written);
      // One commit publishes the files with the offsets.
      publish(
          TableChange.append(pending.finishRejected(written, snapshot)),
          TableChange.append(written.enriched()),
          new CommittedState(
              before.consumed().reaching(batch.end()),
              snapshot.version(),
              before.counts().plus(written.counts()),
              windowAfter(written.counts())),
          pending);
    }
    report(written, false, took);
    maintenance.advance();
    committing = false;
  }

  /**
   * Switches to {@code wanted} if it differs from the snapshot in use, and retries the unmatched
   * records in the same commit. With {@code retryRejected} it retries those in any case, and the
   * malformed ones too.
   */
  public void switchDimensions(DimensionSnapshot wanted, boolean retryRejected) throws IOException {
    boolean changed = !wanted.hasSameContent(snapshot);
    CommittedState before = tables.state();
    Set<Reason> reasons =
        Stream.of(Reason.MALFORMED, Reason.UNMATCHED)
            .filter(reason -> retryRejected || (changed && reason == Reason.UNMATCHED))
            .filter(reason -> before.counts().of(reason) > 0)
            .collect(toSet());
    if (!changed && reasons.isEmpty()) {
      return;
    }
    Stopwatch took = time.stopwatch();
    DimensionSnapshot next =
        changed ? new SnapshotStore(tables.out()).write(wanted.after(snapshot)) : snapshot;
    StructType columns = Columns.enriched(next).asNullable();
    boolean sameColumns = columns.equals(Columns.enriched(snapshot).asNullable());
    RejectedRecords rejects = new RejectedRecords(spark, tables.files(Table.REJECTED), reasons);
    Enrichment joins = changed ? new Enrichment(spark, next) : enrichment();
    TaskChunk chunk = new TaskChunk(next.pipeline(), registry);
    try (PendingBatch pending = new PendingBatch(tables, index, conflicts)) {
      WrittenBatch written =
          reasons.isEmpty()
              ? WrittenBatch.NOTHING
              : pending.write(joins.applyTo(rejects.toRetry(chunk)), joins, chunk);
      if (retryRejected) {
        RejectionGuard.checkRetry(next.pipeline(), before.counts(), reasons, written);
      } else {
        RejectionGuard.warnOfRetry(next.pipeline(), written).ifPresent(observer::notice);
      }
      List<DataFile> rejected = new ArrayList<>(pending.finishRejected(written, next));
      rejected.addAll(
          Columns.rejectedLayout(tables.out()).write(rejects.toKeep(), tables.nextSequence()));
      publish(
          TableChange.replace(rejects.files(), rejected),
          TableChange.append(written.enriched()).withColumns(sameColumns ? null : columns),
          new CommittedState(
              before.consumed(),
              next.version(),
              before.counts().without(reasons).plus(written.counts()),
              windowAfter(written.counts())),
          pending);
      snapshot = next;
      enrichment = joins;
      report(written, true, took);
      committing = false;
    }
  }

  /**
   * Whether a failure has left the tables in an unknown state. This object is then of no more use.
   */
  public boolean hasFailed() {
    return committing;
  }

  public TableCommitter tables() {
    return tables;
  }

  public CommitRecord lastCommit() {
    return tables.record();
  }

  public ConsumedOffsets consumed() {
    return tables.state().consumed();
  }

  public DimensionSnapshot snapshot() {
    return snapshot;
  }

  public void finishMaintenance(StopSignal stop) throws IOException {
    maintenance.finish(stop);
  }

  @Override
  public void close() {
    maintenance.close();
  }

  private void publish(
      TableChange toRejected, TableChange toEnriched, CommittedState next, PendingBatch pending)
      throws IOException {
    committing = true;
    // After a failure from here on, the index is built again.
    pending.keep();
    observer.reached(CommitPoint.FILES_WRITTEN);
    tables.commit(toRejected, toEnriched, next, observer::reached);
    index.advanceTo(tables.state().window());
  }

  private DuplicateWindow windowAfter(Counts counts) {
    return index.window().after(tables.nextSequence(), counts.enriched());
  }

  private long countStoredTombstones() {
    return RejectedRecords.countTombstones(spark, tables.files(Table.REJECTED));
  }

  private List<DataFile> compact(
      Table table, TableFiles small, long sequence, BooleanSupplier abandoned) throws IOException {
    FileLayout layout =
        table == Table.ENRICHED
            ? Columns.enrichedLayout(small.out(), snapshot)
            : Columns.rejectedLayout(small.out());
    return layout.compact(spark, small, sequence, abandoned);
  }

  private void report(WrittenBatch written, boolean retry, Stopwatch took) {
    CommitReport.Footprint footprint =
        new CommitReport.Footprint(
            index.size(),
            tables.files(Table.ENRICHED).files().size(),
            tables.files(Table.REJECTED).files().size());
    observer.committed(
        new CommitReport(
            tables.record(),
            written.counts(),
            retry,
            took.elapsed(),
            written.preview(),
            retry ? List.of() : written.sent(),
            footprint));
  }
}
