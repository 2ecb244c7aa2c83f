package kiosko.job.commit;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kiosko.core.kafka.Offsets;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.job.dedup.ConflictLookup;
import kiosko.job.dedup.DuplicateIndex;
import kiosko.job.dedup.HeldBatch;
import kiosko.job.dedup.OrderDigest;
import kiosko.job.enrich.Enrichment;
import kiosko.job.enrich.PlanCheck;
import kiosko.job.enrich.RowLayout;
import kiosko.job.metrics.BatchPreview;
import kiosko.job.metrics.CommitReport;
import kiosko.job.metrics.JobObserver;
import kiosko.job.metrics.SendTimes;
import kiosko.job.source.BatchSize;
import kiosko.job.source.MicroBatch;
import kiosko.job.source.TopicContinuity;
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
  private final DuplicateIndex index;
  private final TopicContinuity continuity;
  private final @Nullable SchemaRegistry registry;
  private final JobObserver observer;
  private final Time time;
  private final RejectionGuard guard = new RejectionGuard();
  private final ConflictLookup conflicts;
  private final TableMaintenance maintenance;
  // Compaction reads it on another thread, for the columns, which only ever grow.
  private volatile DimensionSnapshot snapshot;
  private boolean committing;

  public BatchCommitter(
      SparkSession spark,
      TableCommitter tables,
      DimensionSnapshot snapshot,
      DuplicateIndex index,
      TopicContinuity continuity,
      @Nullable SchemaRegistry registry,
      JobObserver observer,
      Time time) {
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

  /**
   * Takes a batch from top to bottom.
   *
   * @return whether Spark's query must start again, with another batch size
   */
  public boolean commit(MicroBatch batch, BatchSize size) throws IOException {
    Stopwatch took = time.stopwatch();
    CommittedState before = tables.state();
    PlanCheck.require(batch.plan(), snapshot.loaded().dimensions().size());
    batch.requireStartsAt(before.consumed().end());
    if (batch.ranges().isEmpty()) {
      return false;
    }

    // Source and enrich: Spark reads, decodes and joins the records, and its executors keep the
    // rows.
    try (HeldBatch held =
        new HeldBatch(
            batch.rows(), RowLayout.of(snapshot), size.maxBytesByPartition(batch.ranges()))) {
      continuity.require(snapshot);

      // Dedup: each order claims its id. From here until the commit, the index is ahead of the
      // tables.
      committing = true;
      Counts counts = held.classify(index);
      guard.check(snapshot.pipeline(), before.counts(), this::countStoredTombstones, counts, held);

      // Commit: the executors write Parquet files, and one commit publishes them with the offsets.
      BatchWriter.Written written = write(held, counts, snapshot);
      Offsets end = held.readUpTo(batch.end());
      tables.commit(
          TableChange.append(written.rejected()),
          TableChange.append(written.enriched()),
          new CommittedState(
              before.consumed().reaching(end),
              snapshot.version(),
              before.counts().plus(counts),
              windowAfter(counts)),
          observer::reached);
      index.advanceTo(tables.state().window());

      report(counts, false, took, written.preview(), held.sendTimes());
      maintenance.advance();
      committing = false;
      return size.adjust(batch.ranges(), batch.start().distanceTo(end), held.bytesByPartition());
    }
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
    Dataset<Row> rows =
        Enrichment.of(rejects.toRetry(), next, registry)
            .coalesce(1)
            .sortWithinPartitions(Columns.PARTITION, Columns.OFFSET);
    try (HeldBatch held = new HeldBatch(rows, RowLayout.of(next), Map.of())) {
      committing = true;
      Counts counts = held.classify(index);
      if (retryRejected) {
        RejectionGuard.checkRetry(next.pipeline(), before.counts(), reasons, counts, held);
      } else {
        RejectionGuard.warnOfRetry(next.pipeline(), counts, held).ifPresent(observer::notice);
      }
      List<DataFile> kept =
          Columns.rejectedLayout(tables.out()).write(rejects.toKeep(), tables.nextSequence());
      BatchWriter.Written written = write(held, counts, next);
      tables.commit(
          TableChange.replace(
              rejects.files(), Stream.concat(kept.stream(), written.rejected().stream()).toList()),
          TableChange.append(written.enriched()).withColumns(sameColumns ? null : columns),
          new CommittedState(
              before.consumed(),
              next.version(),
              before.counts().without(reasons).plus(counts),
              windowAfter(counts)),
          observer::reached);
      index.advanceTo(tables.state().window());
      snapshot = next;
      report(counts, true, took, written.preview(), List.of());
      committing = false;
    }
  }

  /** Whether a commit has failed after it touched the index. This object is then of no more use. */
  public boolean hasFailed() {
    return committing;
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

  private BatchWriter.Written write(HeldBatch held, Counts counts, DimensionSnapshot with) {
    observer.reached(CommitPoint.CLASSIFIED);
    Map<Long, OrderDigest> originals =
        counts.conflict() == 0
            ? Map.of()
            : conflicts.find(held, tables.files(Table.ENRICHED), with, index.window());
    BatchWriter writer = new BatchWriter(tables.out(), with, tables.nextSequence(), originals);
    BatchWriter.Written written =
        held.mapTasks(writer::write).stream()
            .reduce(BatchWriter.Written.NOTHING, BatchWriter.Written::plus);
    if (DataFile.rowsIn(written.enriched()) != counts.enriched()
        || DataFile.rowsIn(written.rejected()) != counts.rejected()) {
      throw new IllegalStateException("The rows that were written are not those that were counted");
    }
    tables.files(Table.ENRICHED).only(written.enriched()).requireVisible();
    tables.files(Table.REJECTED).only(written.rejected()).requireVisible();
    observer.reached(CommitPoint.FILES_WRITTEN);
    return written;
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

  private void report(
      Counts counts, boolean retry, Stopwatch took, BatchPreview preview, List<SendTimes> sent) {
    CommitReport.Footprint footprint =
        new CommitReport.Footprint(
            index.size(),
            tables.files(Table.ENRICHED).files().size(),
            tables.files(Table.REJECTED).files().size());
    observer.committed(
        new CommitReport(tables.record(), counts, retry, took.elapsed(), preview, sent, footprint));
  }
}
