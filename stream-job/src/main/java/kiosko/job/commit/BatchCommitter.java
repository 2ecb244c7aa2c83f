package kiosko.job.commit;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.job.dedup.ConflictLookup;
import kiosko.job.dedup.DuplicateIndex;
import kiosko.job.enrich.DimensionPoller;
import kiosko.job.enrich.Enrichment;
import kiosko.job.enrich.PipelineChange;
import kiosko.job.enrich.PlanCheck;
import kiosko.job.metrics.CommitReport;
import kiosko.job.metrics.JobObserver;
import kiosko.job.source.BatchSize;
import kiosko.job.source.MicroBatch;
import kiosko.job.source.SourceSettings;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.spark.session.Shared;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitPoint;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.PendingRetry;
import kiosko.tables.commit.RejectedRecord;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.correction.CorrectionLog;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.Erasures;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.FileLayout;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.index.IdIndex;
import kiosko.tables.maintenance.TableMaintenance;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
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
  private final IdIndex index;
  private final DuplicateIndex duplicates;
  private final long maxRetriedAtOnce;
  private final Consumer<DimensionSnapshot> topicCheck;
  private final Shared<ErasedOrders> erased;
  private final @Nullable SchemaRegistry registry;
  private final JobObserver observer;
  private final Time time;
  private final RejectionGuard guard;
  private final ConflictLookup conflicts;
  private final TableMaintenance maintenance;
  // Compaction reads it on another thread, for the columns, which only ever grow.
  private volatile DimensionSnapshot snapshot;
  private @Nullable Enrichment enrichment;
  private @Nullable RetryQueue retries;
  // Cached for the snapshot in use, since building it analyzes every expression.
  private Erasures erasures;
  private boolean committing;

  /**
   * It closes {@code index}. {@code topicCheck} throws unless a batch was read from the topic that
   * filled the tables.
   */
  public BatchCommitter(
      SparkSession spark,
      TableCommitter tables,
      DimensionSnapshot snapshot,
      IdIndex index,
      Consumer<DimensionSnapshot> topicCheck,
      SourceSettings source,
      @Nullable SchemaRegistry registry,
      JobObserver observer,
      Time time) {
    this.guard = new RejectionGuard(source.skipTruncate());
    this.spark = spark;
    this.tables = tables;
    this.snapshot = snapshot;
    this.index = index;
    this.duplicates = new DuplicateIndex(index.ids(), tables.state().window().forgets());
    this.maxRetriedAtOnce = source.batchLimit();
    this.topicCheck = topicCheck;
    try {
      this.erased = new Shared<>(spark, CorrectionLog.read(tables.out(), tables.state()).erased());
    } catch (RuntimeException e) {
      // The job outlives an outage of the store, and then opens the index again.
      index.close();
      throw e;
    }
    this.registry = registry;
    this.erasures = new Erasures(erased, snapshot, registry);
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

  /** Reads, writes and commits one batch. Its query decodes into {@code chunk}. */
  public void commit(MicroBatch batch, TaskChunk chunk, BatchSize size) throws IOException {
    Stopwatch took = time.stopwatch();
    CommittedState before = tables.state();
    PlanCheck.require(batch.plan(), snapshot.loaded().dimensions().size());
    batch.requireStartsAt(before.consumed().end());
    if (batch.ranges().isEmpty()) {
      return;
    }
    WrittenBatch written;
    try (PendingBatch pending = newBatch()) {
      // In one pass, the executors decode, join, deduplicate and write the records.
      written = pending.write(batch.rows(), enrichment(), chunk, erasures);
      size.observe(written.counts().records(), written.bytes());
      batch.planNext().run();
      topicCheck.accept(snapshot);
      guard.check(snapshot.pipeline(), before.counts(), this::countStoredTombstones, written);
      // One commit publishes the files with the offsets.
      publish(
          TableChange.append(pending.finishRejected(written, snapshot)),
          TableChange.append(written.enriched()),
          before
              .with(before.consumed().reaching(batch.end()))
              .with(before.counts().plus(written.counts()))
              .with(windowAfter(written.counts())),
          pending);
    }
    report(written, false, took);
    maintenance.advance();
    committing = false;
  }

  /**
   * Switches to {@code wanted} if it differs from the snapshot in use, and in the same commit
   * starts to retry the unmatched records, if any could now match. With {@code retryAll}, the
   * malformed and unmatched ones are retried in any case.
   */
  public void switchDimensions(DimensionPoller.Loaded wanted, boolean retryAll) throws IOException {
    Stopwatch took = time.stopwatch();
    boolean changed = wanted.isReadyAfter(snapshot) || !wanted.snapshot().hasSameContent(snapshot);
    Enrichment joins = changed ? store(wanted) : enrichment();
    CommittedState state = tables.state();
    PendingRetry left = state.retry();
    boolean anyDue =
        retryAll
            || !left.equals(PendingRetry.NONE)
            || (changed
                && state.counts().unmatched() > 0
                && joins.snapshot().mayMatchMoreThan(snapshot));
    long askedUpTo = retryAll ? lastCommit().sequence() : left.askedUpTo();
    retries =
        anyDue
            ? new RetryQueue(spark, joins.snapshot().version(), askedUpTo, maxRetriedAtOnce)
            : null;
    if (retryAll) {
      guard.beginAskedRetry();
    }
    try {
      retry(joins, took);
    } finally {
      if (!joins.equals(enrichment)) {
        joins.close();
      }
    }
  }

  /** Whether {@link #retryMore} has work left. */
  public boolean isRetrying() {
    return retries != null;
  }

  /** Commits one step, which is about as large as a batch. */
  public void retryMore() throws IOException {
    retry(enrichment(), time.stopwatch());
    committing = true;
    maintenance.advance();
    committing = false;
  }

  private Enrichment store(DimensionPoller.Loaded wanted) throws IOException {
    return wanted.isReadyAfter(snapshot)
        ? requireNonNull(wanted.ready()).enrichment()
        : new Enrichment(
            spark, new SnapshotStore(tables.out()).writeAfter(snapshot, wanted.snapshot()));
  }

  /** Commits the next step of the retry, if there is one, and the snapshot of {@code joins}. */
  private void retry(Enrichment joins, Stopwatch took) throws IOException {
    CommittedState before = tables.state();
    DimensionSnapshot next = joins.snapshot();
    RetryQueue.Step step =
        retries == null ? null : retries.next(tables.files(Table.REJECTED)).orElse(null);
    if (step == null
        && next.version() == snapshot.version()
        && before.retry().equals(PendingRetry.NONE)) {
      retries = null;
      guard.endRetry();
      return;
    }
    StructType columns = Columns.enriched(next).asNullable();
    boolean sameColumns = columns.equals(Columns.enriched(snapshot).asNullable());
    Erasures nextErasures = new Erasures(erased, next, registry);
    try (PendingBatch pending = newBatch()) {
      WrittenBatch written =
          step == null ? WrittenBatch.NOTHING : rewrite(step, joins, nextErasures, pending);
      List<DataFile> rejected = new ArrayList<>(pending.finishRejected(written, next));
      if (step != null && DataFile.rowsIn(step.files()) > step.taken().rejected()) {
        rejected.addAll(
            Columns.rejectedLayout(tables.out()).write(step.kept(), tables.nextSequence()));
      }
      publish(
          TableChange.replace(step == null ? List.of() : step.files(), rejected),
          TableChange.append(written.enriched()).withColumns(sameColumns ? null : columns),
          before
              .withDimensions(next.version(), step == null ? PendingRetry.NONE : step.left())
              .with(
                  before
                      .counts()
                      .minus(step == null ? Counts.ZERO : step.taken())
                      .plus(written.counts()))
              .with(windowAfter(written.counts())),
          pending);
      if (next.version() != snapshot.version()) {
        Optional.ofNullable(enrichment).ifPresent(Enrichment::close);
      }
      PipelineChange.gainedColumns(snapshot, next).ifPresent(observer::notice);
      erasures = nextErasures;
      snapshot = next;
      enrichment = joins;
      if (step == null || step.isLast()) {
        retries = null;
        guard.endRetry();
      }
      report(written, true, took);
      committing = false;
    }
  }

  private WrittenBatch rewrite(
      RetryQueue.Step step, Enrichment joins, Erasures ofJoins, PendingBatch pending) {
    Pipeline pipeline = joins.snapshot().pipeline();
    TaskChunk chunk = new TaskChunk(pipeline, registry);

    WrittenBatch written =
        pending.write(
            joins.applyTo(step.decoded(joins.newSession(), chunk), ofJoins::mustMatch),
            joins,
            chunk,
            ofJoins);
    guard.checkRetry(pipeline, tables.state().counts(), step, written).ifPresent(observer::notice);
    return written;
  }

  /**
   * Whether a failure has left the tables or the index in an unknown state. The caller must then
   * close this and recover.
   */
  public boolean hasFailed() {
    return committing || index.isDamaged();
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

  /** Saves the next start from reading any ids. */
  public void storeIndex() throws IOException {
    index.finish();
  }

  @Override
  public void close() {
    try (index) {
      maintenance.close();
    }
    Optional.ofNullable(enrichment).ifPresent(Enrichment::close);
  }

  /** The plan whose rows {@link #commit} takes. */
  public Dataset<Row> enrich(Dataset<Row> orders) {
    return enrichment().applyTo(orders, erasures::mustMatch);
  }

  private PendingBatch newBatch() throws IOException {
    index.requireWhole();
    return new PendingBatch(tables, duplicates, conflicts);
  }

  private void publish(
      TableChange toRejected, TableChange toEnriched, CommittedState next, PendingBatch pending)
      throws IOException {
    committing = true;
    // After a failure from here on, the index is opened again.
    pending.keep();
    observer.reached(CommitPoint.FILES_WRITTEN);
    tables.commit(toRejected, toEnriched, next, observer::reached);
    index.committed();
  }

  private DuplicateWindow windowAfter(Counts counts) {
    return tables.state().window().after(tables.nextSequence(), counts.enriched());
  }

  private long countStoredTombstones() {
    return RejectedRecord.countTombstones(spark, tables.files(Table.REJECTED));
  }

  private TableChange compact(
      Table table, TableFiles small, long sequence, BooleanSupplier abandoned) throws IOException {
    FileLayout layout =
        table == Table.ENRICHED
            ? Columns.enrichedLayout(small.out(), snapshot)
            : Columns.rejectedLayout(small.out());
    List<DataFile> replaced = new ArrayList<>();
    List<DataFile> compacted = new ArrayList<>();
    for (List<DataFile> group :
        table == Table.ENRICHED ? List.of(small.files()) : RetryQueue.toCompact(small)) {
      replaced.addAll(group);
      compacted.addAll(layout.compact(spark, small.only(group), sequence, abandoned));
    }
    return TableChange.rewrite(replaced, compacted);
  }

  private void report(WrittenBatch written, boolean retry, Stopwatch took) {
    CommitReport.Footprint footprint =
        new CommitReport.Footprint(
            index.ids().size(),
            tables.files(Table.ENRICHED).files().size(),
            tables.files(Table.REJECTED).files().size());
    observer.committed(
        new CommitReport(
            tables.record(),
            written.counts(),
            retry,
            took.elapsed(),
            retry ? written.preview().withoutDiagnosis() : written.preview(),
            retry ? List.of() : written.sent(),
            footprint));
  }
}
