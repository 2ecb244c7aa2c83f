package kiosko.job.step;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.job.JobObserver;
import kiosko.job.batch.BatchWriter;
import kiosko.job.batch.Glimpse;
import kiosko.job.batch.HeldBatch;
import kiosko.job.batch.SendTimes;
import kiosko.job.duplicate.DuplicateIndex;
import kiosko.job.join.Candidates;
import kiosko.job.join.Enrichment;
import kiosko.job.upkeep.Upkeep;
import kiosko.schemas.StopSignal;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.kafka.Offsets;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.ledger.Columns;
import kiosko.tables.ledger.CommitPoint;
import kiosko.tables.ledger.Counts;
import kiosko.tables.ledger.JobState;
import kiosko.tables.ledger.Ledger;
import kiosko.tables.ledger.Reason;
import kiosko.tables.ledger.Table;
import kiosko.tables.snapshot.Snapshot;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * The steps that change the tables, one at a time. Each ends in one {@link Ledger#commit}. After a
 * failure this object is thrown away, with its ledger and its index.
 */
public final class Steps implements AutoCloseable {
  private final SparkSession spark;
  private final OutFolder out;
  private final Ledger ledger;
  private final DuplicateIndex index;
  private final JobObserver observer;
  private final RejectionGuard guard = new RejectionGuard();
  private final Upkeep upkeep;
  private volatile Snapshot snapshot;
  private volatile boolean sound = true;

  public Steps(
      SparkSession spark,
      OutFolder out,
      Ledger ledger,
      Snapshot snapshot,
      DuplicateIndex index,
      JobObserver observer) {
    this.spark = spark;
    this.out = out;
    this.ledger = ledger;
    this.snapshot = snapshot;
    this.index = index;
    this.observer = observer;
    this.upkeep = new Upkeep(spark, ledger, observer);
  }

  public Ledger ledger() {
    return ledger;
  }

  /** False from the start of a batch until its commit, and so for good once one has failed. */
  public boolean isSound() {
    return sound;
  }

  public Snapshot snapshot() {
    return snapshot;
  }

  /** Commits the candidates of the topic's records up to {@code end}. */
  public void commitBatch(Dataset<Row> candidates, Offsets end, Runnable beforeWriting)
      throws IOException {
    long started = System.nanoTime();
    JobState state = ledger.state();
    sound = false;
    try (HeldBatch batch = new HeldBatch(candidates, Candidates.of(snapshot))) {
      beforeWriting.run();
      Counts counts = batch.judge(index);
      guard.check(snapshot.pipeline(), state.counts(), counts, batch.firstProblem());
      HeldBatch.Written written = write(batch, counts, snapshot);
      commit(
          TableChange.replace(List.of(), written.rejected()),
          TableChange.replace(List.of(), written.enriched()),
          new JobState(
              state.coverage().reaching(end),
              snapshot.version(),
              state.counts().plus(counts),
              index.window().after(ledger.nextSequence(), counts.enriched())));
      report(counts, false, started, written.glimpse(), batch.sendTimes());
    }
    upkeep.turn(snapshot);
    sound = true;
  }

  /** Only while no query runs. */
  public void finishUpkeep(StopSignal stop) throws IOException {
    upkeep.finish(snapshot, stop);
  }

  @Override
  public void close() {
    upkeep.close();
  }

  /**
   * Moves to {@code wanted}, if it differs from the snapshot in use, and in the same step takes the
   * unmatched records again; also those rejected for the reasons in {@code alsoRetry}.
   */
  public void adopt(Snapshot wanted, Set<Reason> alsoRetry) throws IOException {
    boolean changed = !wanted.hasSameContent(snapshot);
    JobState state = ledger.state();
    Set<Reason> reasons =
        Stream.concat(alsoRetry.stream(), changed ? Stream.of(Reason.UNMATCHED) : Stream.of())
            .filter(reason -> state.counts().of(reason) > 0)
            .collect(toSet());
    if (!changed && reasons.isEmpty()) {
      return;
    }
    long started = System.nanoTime();
    Snapshot next = changed ? new SnapshotStore(out).write(wanted.after(snapshot)) : snapshot;
    StructType columns = Columns.enriched(next).asNullable();
    RejectedRecords rejects = new RejectedRecords(spark, ledger.files(Table.REJECTED), reasons);
    Dataset<Row> candidates =
        Enrichment.of(rejects.toRetry(), next)
            .coalesce(1)
            .sortWithinPartitions(Columns.PARTITION, Columns.OFFSET);
    try (HeldBatch batch = new HeldBatch(candidates, Candidates.of(next))) {
      Counts counts = batch.judge(index);
      List<DataFile> carried =
          Columns.rejectedLayout(out).write(rejects.toKeep(), ledger.nextSequence());
      HeldBatch.Written written = write(batch, counts, next);
      commit(
          TableChange.replace(
              rejects.files(),
              Stream.concat(carried.stream(), written.rejected().stream()).toList()),
          TableChange.replace(List.of(), written.enriched())
              .withColumns(
                  columns.equals(Columns.enriched(snapshot).asNullable()) ? null : columns),
          new JobState(
              state.coverage(),
              next.version(),
              state.counts().without(reasons).plus(counts),
              index.window().after(ledger.nextSequence(), counts.enriched())));
      snapshot = next;
      report(counts, true, started, written.glimpse(), List.of());
    }
  }

  private void report(
      Counts counts, boolean retry, long startedNanos, Glimpse glimpse, List<SendTimes> sent) {
    StepReport.Footprint footprint =
        new StepReport.Footprint(
            index.size(),
            ledger.files(Table.ENRICHED).files().size(),
            ledger.files(Table.REJECTED).files().size());
    observer.committed(
        new StepReport(
            ledger.record(),
            counts,
            retry,
            Duration.ofNanos(System.nanoTime() - startedNanos),
            glimpse,
            sent,
            footprint));
  }

  private HeldBatch.Written write(HeldBatch batch, Counts judged, Snapshot with) {
    observer.reached(CommitPoint.JUDGED);
    HeldBatch.Written written = batch.write(new BatchWriter(out, with, ledger.nextSequence()));
    if (DataFile.rowsIn(written.enriched()) != judged.enriched()
        || DataFile.rowsIn(written.rejected()) != judged.rejected()) {
      throw new IllegalStateException("The rows that were written are not those that were judged");
    }
    requireVisible(Table.ENRICHED, written.enriched());
    requireVisible(Table.REJECTED, written.rejected());
    observer.reached(CommitPoint.FILES_WRITTEN);
    return written;
  }

  /** On a cluster, executors may have written to disks of their own. */
  private void requireVisible(Table table, List<DataFile> written) {
    TableFiles files = ledger.files(table);
    for (DataFile file : out.isLocal() ? written : List.<DataFile>of()) {
      if (Files.notExists(Path.of(files.pathOf(file).toUri().getPath()))) {
        throw new RefusedException(
            "The driver cannot see a file that a task wrote to %s. On a cluster, --out must be s3a://, or a folder that every machine shares. The batch was not committed.",
            out);
      }
    }
  }

  private void commit(TableChange toRejected, TableChange toEnriched, JobState state)
      throws IOException {
    ledger.commit(toRejected, toEnriched, state, observer::reached);
    index.advanceTo(state.window());
  }
}
