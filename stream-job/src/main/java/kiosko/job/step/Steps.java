package kiosko.job.step;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.job.JobObserver;
import kiosko.job.batch.BatchWriter;
import kiosko.job.batch.HeldBatch;
import kiosko.job.duplicate.DuplicateIndex;
import kiosko.job.duplicate.IndexLoader;
import kiosko.job.join.Candidates;
import kiosko.job.join.Enrichment;
import kiosko.schemas.kafka.Offsets;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableChange;
import kiosko.tables.ledger.Columns;
import kiosko.tables.ledger.CommitPoint;
import kiosko.tables.ledger.Counts;
import kiosko.tables.ledger.DuplicateWindow;
import kiosko.tables.ledger.JobState;
import kiosko.tables.ledger.Ledger;
import kiosko.tables.ledger.Reason;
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
public final class Steps {
  private final SparkSession spark;
  private final OutFolder out;
  private final Ledger ledger;
  private final DuplicateIndex index;
  private final JobObserver observer;
  private final RejectionGuard guard = new RejectionGuard();
  private DuplicateWindow window;
  private volatile Snapshot snapshot;
  private volatile boolean sound = true;

  public Steps(
      SparkSession spark,
      OutFolder out,
      Ledger ledger,
      Snapshot snapshot,
      DuplicateWindow window,
      JobObserver observer) {
    this.spark = spark;
    this.out = out;
    this.ledger = ledger;
    this.snapshot = snapshot;
    this.window = window;
    this.observer = observer;
    this.index = IndexLoader.load(spark, ledger.enrichedFiles(), snapshot, window);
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
      HeldBatch.Written written = write(batch, snapshot);
      commit(
          TableChange.replace(List.of(), written.rejected()),
          TableChange.replace(List.of(), written.enriched()),
          new JobState(
              state.coverage().reaching(end),
              snapshot.version(),
              state.counts().plus(counts),
              window.after(ledger.nextSequence(), counts.enriched())));
      observer.committed(
          new StepReport(
              ledger.record(),
              counts,
              false,
              Duration.ofNanos(System.nanoTime() - started),
              written.glimpse()));
    }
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
    Snapshot next = changed ? wanted.after(snapshot) : snapshot;
    if (changed) {
      new SnapshotStore(out).write(next);
    }
    StructType columns = Columns.enriched(next).asNullable();
    RejectedRecords rejects = new RejectedRecords(spark, ledger.rejectedFiles(), reasons);
    Dataset<Row> candidates =
        Enrichment.of(rejects.toRetry(), next)
            .coalesce(1)
            .sortWithinPartitions(Columns.PARTITION, Columns.OFFSET);
    try (HeldBatch batch = new HeldBatch(candidates, Candidates.of(next))) {
      Counts counts = batch.judge(index);
      List<DataFile> carried =
          Columns.rejectedLayout(out).write(rejects.toKeep(), ledger.nextSequence());
      HeldBatch.Written written = write(batch, next);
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
              window.after(ledger.nextSequence(), counts.enriched())));
      snapshot = next;
      observer.committed(
          new StepReport(
              ledger.record(),
              counts,
              true,
              Duration.ofNanos(System.nanoTime() - started),
              written.glimpse()));
    }
  }

  private HeldBatch.Written write(HeldBatch batch, Snapshot with) {
    observer.reached(CommitPoint.JUDGED);
    HeldBatch.Written written = batch.write(new BatchWriter(out, with, ledger.nextSequence()));
    observer.reached(CommitPoint.FILES_WRITTEN);
    return written;
  }

  private void commit(TableChange toRejected, TableChange toEnriched, JobState state)
      throws IOException {
    ledger.commit(toRejected, toEnriched, state, observer::reached);
    window = state.window();
    index.advanceTo(window);
    sound = true;
  }
}
