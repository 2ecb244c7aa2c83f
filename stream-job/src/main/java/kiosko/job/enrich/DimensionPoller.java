package kiosko.job.enrich;

import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads, stores and broadcasts changed dimensions on a thread of its own, for the job's thread to
 * take. A mistake in them is reported, and never stops the job.
 */
public final class DimensionPoller implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DimensionPoller.class);
  private static final Duration POLL = Duration.ofMillis(500);

  /**
   * Dimensions, and how long they took to load.
   *
   * @param ready null unless they are stored and broadcast too
   */
  public record Loaded(DimensionSnapshot snapshot, Duration took, @Nullable Ready ready) {}

  /** The joins of a snapshot that is stored as the one after that version. */
  public record Ready(int afterVersion, Enrichment enrichment) {}

  private record Watch(SparkSession spark, DimensionSnapshot inUse, BooleanSupplier mayLoad) {}

  private final PipelineFile pipeline;
  private final OutFolder out;
  private final Consumer<String> notices;
  private final Time time;
  private final DimensionWatcher watcher;
  private final Time.Repeating polls;
  private volatile @Nullable Watch watch;
  private volatile @Nullable Loaded change;
  private String lastProblem = "";

  /** Create it before the files are first read, so that no change is missed. */
  public DimensionPoller(
      PipelineFile pipeline, OutFolder out, Consumer<String> notices, Time time) {
    this.pipeline = pipeline;
    this.out = out;
    this.notices = notices;
    this.time = time;
    this.watcher = new DimensionWatcher(pipeline, time);
    this.polls = time.repeat("dimension-poller", POLL, this::poll);
  }

  /** From now on, it looks for files that differ from {@code inUse} whenever it may load them. */
  public void watch(SparkSession spark, DimensionSnapshot inUse, BooleanSupplier mayLoad) {
    watch = new Watch(spark, inUse, mayLoad);
  }

  /** Stops loading until the next {@link #watch}: what it loaded now could be stale by then. */
  public synchronized void pause() {
    watch = null;
  }

  /** After it has returned a change, it loads nothing more until the next {@link #watch}. */
  public Optional<Loaded> takeChange() {
    polls.rethrow();
    Loaded taken = change;
    if (taken != null) {
      pause();
      change = null;
    }
    return Optional.ofNullable(taken);
  }

  @Override
  public void close() {
    polls.close();
  }

  private void poll() {
    Watch now = change == null ? watch : null;
    if (now == null || !now.mayLoad().getAsBoolean()) {
      return;
    }
    Stopwatch loading = time.stopwatch();
    try {
      change =
          watcher
              .loadIfChanged(() -> load(now.inUse()))
              .filter(loaded -> !loaded.hasSameContent(now.inUse()))
              .map(loaded -> prepare(loaded, now, loading))
              .orElse(null);
    } catch (RuntimeException e) {
      String problem =
          KioskoException.within(e)
              .map(KioskoException::getMessage)
              .orElseGet(() -> format("Cannot read them: %s.", Causes.reason(e)));
      if (!problem.equals(lastProblem)) {
        notices.accept(
            format("Keeping version %d of the dimensions. %s", now.inUse().version(), problem));
      }
      lastProblem = problem;
    }
  }

  private DimensionSnapshot load(DimensionSnapshot inUse) {
    DimensionSnapshot loaded = DimensionSnapshot.load(pipeline);
    PipelineChange.requireCompatible(inUse, loaded, out);
    lastProblem = "";
    return loaded;
  }

  /** What fails here is done again on the job's thread, which knows how to wait or to stop. */
  private Loaded prepare(DimensionSnapshot loaded, Watch now, Stopwatch loading) {
    Ready ready = null;
    try {
      DimensionSnapshot stored = storeIfStillWatching(loaded, now);
      if (stored != null) {
        Enrichment joins = new Enrichment(now.spark(), stored);
        joins.broadcastNow();
        ready = new Ready(now.inUse().version(), joins);
      }
    } catch (Exception e) {
      LOG.warn("The new dimensions were not prepared", e);
    }
    return new Loaded(loaded, loading.elapsed(), ready);
  }

  /** After a {@link #pause}, the job's thread may commit a snapshot of that same version. */
  @SuppressWarnings("ReferenceEquality") // Each call of watch counts.
  private synchronized @Nullable DimensionSnapshot storeIfStillWatching(
      DimensionSnapshot loaded, Watch now) throws IOException {
    return watch == now ? new SnapshotStore(out).write(loaded.after(now.inUse())) : null;
  }
}
