package kiosko.job.commit;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.time.StopSignal;
import kiosko.job.JobSettings;
import kiosko.job.dedup.ConflictLookup;
import kiosko.job.dedup.DuplicateIndex;
import kiosko.job.dedup.HeldBatch;
import kiosko.job.dedup.OrderDigest;
import kiosko.job.enrich.Enrichment;
import kiosko.job.enrich.RowLayout;
import kiosko.job.metrics.BatchPreview;
import kiosko.job.metrics.CommitReport;
import kiosko.job.metrics.JobObserver;
import kiosko.job.metrics.SendTimes;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitPoint;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.maintenance.TableMaintenance;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The steps that change the tables, one at a time. Each ends in one {@link TableCommitter#commit}.
 * After a failure that leaves it unsound, this object is thrown away, with its ledger and its
 * index.
 */
public final class BatchCommitter implements AutoCloseable {
  private final SparkSession spark;
  private final OutFolder out;
  private final @Nullable SchemaRegistry registry;
  private final TableCommitter committer;
  private final DuplicateIndex index;
  private final Consumer<DimensionSnapshot> requireSameTopic;
  private final JobObserver observer;
  private final RejectionGuard guard = new RejectionGuard();
  private final ConflictLookup conflicts;
  private final TableMaintenance maintenance;
  private volatile DimensionSnapshot snapshot;
  private volatile boolean sound = true;

  public BatchCommitter(
      SparkSession spark,
      JobSettings settings,
      TableCommitter committer,
      DimensionSnapshot snapshot,
      DuplicateIndex index,
      Consumer<DimensionSnapshot> requireSameTopic,
      JobObserver observer) {
    this.spark = spark;
    this.out = settings.out();
    this.registry = settings.registry();
    this.committer = committer;
    this.snapshot = snapshot;
    this.index = index;
    this.requireSameTopic = requireSameTopic;
    this.observer = observer;
    this.conflicts = new ConflictLookup(spark);
    this.maintenance = new TableMaintenance(spark, committer, observer);
  }

  public TableCommitter committer() {
    return committer;
  }

  /** False from when a step touches the index until its commit, and so for good if that fails. */
  public boolean isSound() {
    return sound;
  }

  public DimensionSnapshot snapshot() {
    return snapshot;
  }

  /**
   * Commits the candidates of the topic's records up to {@code end}, or as far as {@code maxBytes}
   * of each partition go. Returns the bytes that each took.
   */
  public Map<Integer, Long> commitBatch(
      Dataset<Row> candidates, Offsets end, Map<Integer, Long> maxBytes) throws IOException {
    long started = System.nanoTime();
    CommittedState state = committer.state();
    Map<Integer, Long> bytes;
    try (HeldBatch batch = new HeldBatch(candidates, RowLayout.of(snapshot), maxBytes)) {
      requireSameTopic.accept(snapshot);
      bytes = batch.bytesByPartition();
      sound = false;
      Counts counts = batch.classify(index);
      guard.check(
          snapshot.pipeline(),
          state.counts(),
          () -> RejectedRecords.countTombstones(spark, committer.files(Table.REJECTED)),
          counts,
          batch);
      HeldBatch.Written written = write(batch, counts, snapshot);
      commit(
          TableChange.replace(List.of(), written.rejected()),
          TableChange.replace(List.of(), written.enriched()),
          new CommittedState(
              state.consumed().reaching(batch.readUpTo(end)),
              snapshot.version(),
              state.counts().plus(counts),
              index.window().after(committer.nextSequence(), counts.enriched())));
      report(counts, false, started, written.preview(), batch.sendTimes());
    }
    maintenance.turn(snapshot);
    sound = true;
    return bytes;
  }

  /** Only while no query runs. */
  public void finishUpkeep(StopSignal stop) throws IOException {
    maintenance.finish(snapshot, stop);
  }

  @Override
  public void close() {
    maintenance.close();
  }

  /**
   * Moves to {@code wanted}, if it differs from the snapshot in use, and in the same step takes the
   * unmatched records again; with {@code retryRejected}, those and the malformed in any case.
   */
  public void switchDimensions(DimensionSnapshot wanted, boolean retryRejected) throws IOException {
    boolean changed = !wanted.hasSameContent(snapshot);
    CommittedState state = committer.state();
    Set<Reason> reasons =
        Stream.of(Reason.MALFORMED, Reason.UNMATCHED)
            .filter(reason -> retryRejected || (changed && reason == Reason.UNMATCHED))
            .filter(reason -> state.counts().of(reason) > 0)
            .collect(toSet());
    if (!changed && reasons.isEmpty()) {
      return;
    }
    long started = System.nanoTime();
    DimensionSnapshot next =
        changed ? new SnapshotStore(out).write(wanted.after(snapshot)) : snapshot;
    StructType columns = Columns.enriched(next).asNullable();
    RejectedRecords rejects = new RejectedRecords(spark, committer.files(Table.REJECTED), reasons);
    Dataset<Row> candidates =
        Enrichment.of(rejects.toRetry(), next, registry)
            .coalesce(1)
            .sortWithinPartitions(Columns.PARTITION, Columns.OFFSET);
    try (HeldBatch batch = new HeldBatch(candidates, RowLayout.of(next), Map.of())) {
      sound = false;
      Counts counts = batch.classify(index);
      if (retryRejected) {
        RejectionGuard.checkRetry(next.pipeline(), state.counts(), reasons, counts, batch);
      } else {
        RejectionGuard.warnOfRetry(next.pipeline(), counts, batch).ifPresent(observer::notice);
      }
      List<DataFile> carried =
          Columns.rejectedLayout(out).write(rejects.toKeep(), committer.nextSequence());
      HeldBatch.Written written = write(batch, counts, next);
      commit(
          TableChange.replace(
              rejects.files(),
              Stream.concat(carried.stream(), written.rejected().stream()).toList()),
          TableChange.replace(List.of(), written.enriched())
              .withColumns(
                  columns.equals(Columns.enriched(snapshot).asNullable()) ? null : columns),
          new CommittedState(
              state.consumed(),
              next.version(),
              state.counts().without(reasons).plus(counts),
              index.window().after(committer.nextSequence(), counts.enriched())));
      snapshot = next;
      report(counts, true, started, written.preview(), List.of());
    }
    sound = true;
  }

  private void report(
      Counts counts, boolean retry, long startedNanos, BatchPreview preview, List<SendTimes> sent) {
    CommitReport.Footprint footprint =
        new CommitReport.Footprint(
            index.size(),
            committer.files(Table.ENRICHED).files().size(),
            committer.files(Table.REJECTED).files().size());
    observer.committed(
        new CommitReport(
            committer.record(),
            counts,
            retry,
            Duration.ofNanos(System.nanoTime() - startedNanos),
            preview,
            sent,
            footprint));
  }

  private HeldBatch.Written write(HeldBatch batch, Counts classified, DimensionSnapshot with) {
    observer.reached(CommitPoint.JUDGED);
    Map<Long, OrderDigest> originals =
        classified.conflict() == 0
            ? Map.of()
            : conflicts.find(
                batch.conflictingIds(),
                ids -> batch.enrichedAmong(ids, with.pipeline().fields()),
                committer.files(Table.ENRICHED),
                with,
                index.window());
    HeldBatch.Written written =
        batch.write(new BatchWriter(out, with, committer.nextSequence(), originals));
    if (DataFile.rowsIn(written.enriched()) != classified.enriched()
        || DataFile.rowsIn(written.rejected()) != classified.rejected()) {
      throw new IllegalStateException("The rows that were written are not those that were judged");
    }
    requireVisible(Table.ENRICHED, written.enriched());
    requireVisible(Table.REJECTED, written.rejected());
    observer.reached(CommitPoint.FILES_WRITTEN);
    return written;
  }

  /** On a cluster, executors may have written to disks of their own. */
  private void requireVisible(Table table, List<DataFile> written) {
    TableFiles files = committer.files(table);
    for (DataFile file : out.isLocal() ? written : List.<DataFile>of()) {
      if (Files.notExists(Path.of(files.pathOf(file).toUri().getPath()))) {
        throw new RefusedException(
            "The driver cannot see a file that a task wrote to %s. On a cluster, --out must be s3a://, or a folder that every machine shares. The batch was not committed.",
            out);
      }
    }
  }

  private void commit(TableChange toRejected, TableChange toEnriched, CommittedState state)
      throws IOException {
    committer.commit(toRejected, toEnriched, state, observer::reached);
    index.advanceTo(state.window());
  }
}
