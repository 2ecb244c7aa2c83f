package kiosko.job;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.job.commit.BatchCommitter;
import kiosko.job.dedup.DuplicateIndex;
import kiosko.job.dedup.IndexLoader;
import kiosko.job.dedup.IndexMemory;
import kiosko.job.enrich.PipelineChange;
import kiosko.job.metrics.JobObserver;
import kiosko.job.source.StartPoint;
import kiosko.job.source.TopicContinuity;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitSizes;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Opens the tables for a topic: at the first start, at every later one, and after every failure.
 */
public final class Recovery {
  private Recovery() {}

  public static BatchCommitter open(
      SparkSession spark,
      TopicAdmin admin,
      WriterLock lock,
      TopicState topic,
      DimensionSnapshot wanted,
      JobSettings settings,
      JobObserver observer)
      throws IOException {
    OutFolder out = settings.out();
    Optional<TableCommitter> existing = TableCommitter.recover(out, lock);
    SnapshotStore snapshots = new SnapshotStore(out);
    DimensionSnapshot stored =
        existing.isPresent()
            ? snapshots.read(existing.get().state().dimensionsVersion())
            : snapshots.write(wanted);
    TableCommitter committer =
        existing.isPresent() ? existing.get() : create(admin, lock, topic, stored, settings);
    CommittedState state = committer.state();
    state.consumed().requireSameTopic(topic, out);
    StartPoint start = settings.start();
    if (start != null && !start.label().equals(state.consumed().startedAt())) {
      throw new RefusedException(
          "--start is for a first run, and %s was started at %s. Leave it out to go on, or give a new --out.",
          out, state.consumed().startedAt());
    }

    // Until an order is enriched, a pipeline can be mended in any way.
    if (state.counts().enriched() > 0) {
      PipelineChange.requireCompatible(stored, wanted, out);
      List<String> changed = PipelineChange.fieldsReadOtherwise(stored, wanted);
      if (!changed.isEmpty()) {
        observer.notice(
            format(
                "The pipeline now reads %s in another way. The %s enriched so far stay as they were read, and a resend of one may be a conflict. To correct them, use a new --out.",
                String.join(", ", changed), counted(state.counts().enriched(), "order")));
      }
    }
    TableFiles enriched = committer.files(Table.ENRICHED);
    TableFiles rejected = committer.files(Table.REJECTED);
    try {
      TopicContinuity continuity = new TopicContinuity(spark, admin, settings, committer);
      continuity.require(stored);
      Dataset<Row> rows = enriched.read(spark, Columns.enriched(stored));
      passLostOffsets(committer, topic, settings, observer);
      DuplicateWindow window = sizeWindow(committer, rows, settings, observer);
      long backlog = committer.state().consumed().end().distanceTo(topic.stable());
      DuplicateIndex index = IndexLoader.load(rows, stored, window, backlog);
      CommittedState next =
          committer.state().with(committer.state().consumed().identifiedBy(topic)).with(window);
      if (!next.equals(committer.state())) {
        committer.commit(TableChange.NONE, TableChange.NONE, next, observer::reached);
      }
      return new BatchCommitter(
          spark, settings, committer, stored, index, continuity::require, observer);
    } catch (Exception e) {
      enriched.refuseIfDamageCaused(e);
      rejected.refuseIfDamageCaused(e);
      throw e;
    }
  }

  /** A size that the user chose stays with the tables; the default follows the heap. */
  private static DuplicateWindow sizeWindow(
      TableCommitter committer, Dataset<Row> enriched, JobSettings settings, JobObserver observer) {
    DuplicateWindow stored = committer.state().window();
    DuplicateWindow window =
        settings.duplicateWindow() == null && stored.size().chosen()
            ? stored
            : stored.resized(wantedSize(settings, committer.nextSequence()));
    if (!window.size().chosen() && window.orders() < DuplicateWindow.DEFAULT_ORDERS) {
      observer.notice(
          format(
              "This heap holds the ids of the latest %,d orders, not the usual %,d. An id that returns later fails verify; raise -Xmx in KIOSKO_JAVA_OPTS to remember more.",
              window.orders(), DuplicateWindow.DEFAULT_ORDERS));
    }
    long rows = committer.state().counts().enriched();
    boolean fits =
        window.orders() == stored.orders()
            && window.remembered() >= Math.min(rows, window.orders());
    return rows == 0 || fits ? window : window.refilled(CommitSizes.of(enriched));
  }

  private static DuplicateWindow.Size wantedSize(JobSettings settings, long firstSequence) {
    Long chosen = settings.duplicateWindow();
    return new DuplicateWindow.Size(
        firstSequence,
        requireNonNullElse(chosen, IndexMemory.ofThisProcess().defaultWindow()),
        chosen != null);
  }

  private static TableCommitter create(
      TopicAdmin admin,
      WriterLock lock,
      TopicState topic,
      DimensionSnapshot snapshot,
      JobSettings settings)
      throws IOException {
    StartPoint start = requireNonNullElse(settings.start(), StartPoint.EARLIEST);
    Offsets offsets = start.offsetsIn(topic, admin);
    ConsumedOffsets consumed =
        new ConsumedOffsets(topic.name(), topic.id(), start.label(), offsets, offsets, List.of());
    DuplicateWindow window = DuplicateWindow.empty(List.of(wantedSize(settings, 0)));
    return TableCommitter.create(
        settings.out(),
        lock,
        snapshot,
        new CommittedState(consumed, snapshot.version(), Counts.ZERO, window));
  }

  private static void passLostOffsets(
      TableCommitter committer, TopicState topic, JobSettings settings, JobObserver observer)
      throws IOException {
    ConsumedOffsets consumed = committer.state().consumed();
    List<OffsetRange> lost = consumed.end().rangesTo(topic.earliest());
    if (lost.isEmpty()) {
      return;
    }
    String ranges = lost.stream().map(OffsetRange::toString).collect(joining("; "));
    if (!settings.skipLost()) {
      throw new RefusedException(
          "Retention removed records of topic %s before the job read them: %s. To go on without them, run once with --skip-lost; verify will report the gap.",
          topic.name(), ranges);
    }
    committer.commit(
        TableChange.NONE,
        TableChange.NONE,
        committer.state().with(consumed.skippingTo(topic.earliest())),
        observer::reached);
    observer.notice("Skipped what retention removed: " + ranges + ".");
  }
}
