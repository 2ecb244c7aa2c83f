package kiosko.tables.maintenance;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.FileLayout;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the tables small while the stream runs: merges small files, writes Delta checkpoints, and
 * deletes what has expired.
 *
 * <p>One chore at a time works on a thread of the driver, where it takes no task slot from the
 * stream. What it changes in the ledger waits for the next {@link #turn}, between two batches. So
 * an idle job writes nothing, and no checkpoint is written while a merged file waits for its
 * commit, which {@link Vacuum} relies on.
 */
public final class TableMaintenance implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TableMaintenance.class);
  private static final Duration VACUUM_INTERVAL = Duration.ofMinutes(10);
  private static final Duration MAX_VACUUM_TIME = Duration.ofMinutes(1);
  private static final Duration AFTER_A_FAILURE = Duration.ofMinutes(1);
  private static final Duration AFTER_A_NEAR_MISS = Duration.ofSeconds(1);

  public interface Listener {
    void merged(Table table, int files);

    void notice(String message);
  }

  private interface Work {
    Ending run() throws IOException;
  }

  /** What is left of a chore for the job's own thread. */
  private interface Ending {
    void apply() throws IOException;
  }

  private record Chore(String name, Work work) {}

  private final SparkSession spark;
  private final TableCommitter committer;
  private final Listener observer;
  private final Map<String, Instant> notBefore = new ConcurrentHashMap<>();
  // Chosen for a merge that has not succeeded. One unreadable file must not end all merging.
  private final Set<DataFile> tried = new HashSet<>();
  private @Nullable Background<Ending> inHand;
  private volatile boolean closed;

  public TableMaintenance(SparkSession spark, TableCommitter committer, Listener observer) {
    this.spark = spark;
    this.committer = committer;
    this.observer = observer;
  }

  /**
   * Ends the chore in hand if its work is done, and then starts the next that is due. Never waits.
   */
  public void turn(DimensionSnapshot snapshot) throws IOException {
    if (inHand != null) {
      if (!inHand.isDone()) {
        return;
      }
      Ending ending = inHand.get();
      inHand = null;
      ending.apply();
    }
    inHand =
        due(snapshot).map(chore -> new Background<>("upkeep", () -> attempt(chore))).orElse(null);
  }

  /** For a job that is about to end, and may never run long enough for a chore otherwise. */
  public void finish(DimensionSnapshot snapshot, StopSignal stop) throws IOException {
    while (inHand != null && !stop.isRaised()) {
      stop.pause(Duration.ofMillis(10));
      turn(snapshot);
    }
  }

  /** A merged file that was not committed is left for recovery or a vacuum to delete. */
  @Override
  public void close() {
    closed = true;
    Optional.ofNullable(inHand).ifPresent(Background::await);
  }

  private Optional<Chore> due(DimensionSnapshot snapshot) {
    OutFolder out = committer.files(Table.ENRICHED).out();
    return Stream.of(
            checkpoint(Table.ENRICHED),
            checkpoint(Table.REJECTED),
            merge(Table.ENRICHED, Columns.enrichedLayout(out, snapshot)),
            merge(Table.REJECTED, Columns.rejectedLayout(out)),
            vacuum(Table.ENRICHED),
            vacuum(Table.REJECTED))
        .flatMap(Optional::stream)
        .filter(chore -> isTimeFor(chore.name()))
        .findFirst();
  }

  private Ending attempt(Chore chore) {
    try {
      return chore.work().run();
    } catch (Exception e) {
      if (!closed) {
        LOG.warn("Upkeep failed", e);
        observer.notice(
            format("Could not %s (%s). The stream goes on.", chore.name(), Causes.reason(e)));
      }
      postpone(chore.name(), AFTER_A_FAILURE);
      return () -> {};
    }
  }

  private Optional<Chore> merge(Table table, FileLayout layout) {
    TableFiles all = committer.files(table);
    TableFiles small =
        all.only(
            SmallFiles.toMerge(
                all.files().stream().filter(file -> !tried.contains(file)).toList()));
    long sequence = committer.nextSequence();
    Work work =
        () -> {
          tried.addAll(small.files());
          TableChange change =
              TableChange.rewrite(
                  small.files(), layout.merge(spark, small, sequence, () -> closed));
          return () -> {
            small.files().forEach(tried::remove);
            // A retry of rejects may have replaced some of them meanwhile.
            if (Set.copyOf(committer.files(table).files()).containsAll(small.files())) {
              committer.commit(table, change, point -> {});
              observer.merged(table, small.files().size());
            }
          };
        };
    return small.files().isEmpty()
        ? Optional.empty()
        : Optional.of(new Chore("merge the small files of " + table.label(), work));
  }

  private Optional<Chore> checkpoint(Table table) {
    String name = "write a checkpoint of " + table.label();
    Work work =
        () -> {
          if (!committer.checkpoint(table)) {
            postpone(name, AFTER_A_NEAR_MISS);
          }
          return () -> committer.reload(table);
        };
    return committer.isCheckpointDue(table) ? Optional.of(new Chore(name, work)) : Optional.empty();
  }

  /** A long one makes way for the other chores, and goes on after them. */
  private Optional<Chore> vacuum(Table table) {
    String name = "delete the expired files of " + table.label();
    return Optional.of(
        new Chore(
            name,
            () -> {
              Instant deadline = Instant.now().plus(MAX_VACUUM_TIME);
              if (Vacuum.run(
                  committer.latest(table), () -> closed || Instant.now().isAfter(deadline))) {
                postpone(name, VACUUM_INTERVAL);
              }
              return () -> {};
            }));
  }

  private boolean isTimeFor(String name) {
    return !Instant.now().isBefore(notBefore.getOrDefault(name, Instant.MIN));
  }

  private void postpone(String name, Duration by) {
    notBefore.put(name, Instant.now().plus(by));
  }
}
