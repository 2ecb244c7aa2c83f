package kiosko.job.enrich;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.memory.MemoryBudget;
import kiosko.core.time.Background;
import kiosko.core.time.Time;
import kiosko.inputs.dimension.DimensionHealth;
import kiosko.inputs.dimension.DimensionLoader;
import kiosko.inputs.dimension.LoadedPipeline;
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
  private static final Duration POLL = Duration.ofMillis(250);

  /**
   * Dimensions, and how long they took to load.
   *
   * @param ready null unless they are stored and broadcast too
   */
  public record Loaded(DimensionSnapshot snapshot, Duration took, @Nullable Ready ready) {
    public boolean isReadyAfter(DimensionSnapshot inUse) {
      return ready != null && ready.afterVersion() == inUse.version();
    }
  }

  /** The joins of a snapshot that is stored as the one after that version. */
  public record Ready(int afterVersion, Enrichment enrichment) {}

  /** Receives the sources' health after each poll. */
  public interface Listener {
    default void dimensionsChecked(List<DimensionHealth> health) {}

    void notice(String message);
  }

  private record Watch(SparkSession spark, DimensionSnapshot inUse, BooleanSupplier mayLoad) {}

  private final OutFolder out;
  private final Listener listener;
  private final Time time;
  private final DimensionLoader loader;
  private final Time.Repeating polls;
  private volatile @Nullable Watch watch;
  private volatile @Nullable Loaded change;
  private List<DimensionHealth> announced = List.of();

  public DimensionPoller(
      PipelineFile pipeline, KafkaConnection kafka, OutFolder out, Listener listener, Time time) {
    this.out = out;
    this.listener = listener;
    this.time = time;
    this.loader = new DimensionLoader(pipeline, kafka, MemoryBudget.ofThisProcess(), time);
    this.polls = time.repeat("dimension-poller", POLL, this::poll);
  }

  /**
   * Call it once, before {@link #watch}. Unlike a later load, it throws if a dimension is invalid.
   */
  public Loaded loadFirst() {
    DimensionSnapshot first = DimensionSnapshot.of(loader.load());
    loader.warnings().forEach(listener::notice);
    report(first.version());
    return new Loaded(first, Duration.ZERO, null);
  }

  /** From now on, it looks for changes to {@code inUse} whenever it may load them. */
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
    // It would wait for a read that is running.
    Background.run("dimension-close", loader::close);
  }

  private void poll() {
    Watch now = change == null ? watch : null;
    if (now == null || !now.mayLoad().getAsBoolean()) {
      return;
    }
    Stopwatch loading = time.stopwatch();
    change =
        loader
            .refresh(loaded -> check(loaded, now.inUse()))
            .map(loaded -> prepare(loaded, now, loading))
            .orElse(null);
    report(now.inUse().version());
  }

  private DimensionSnapshot check(LoadedPipeline loaded, DimensionSnapshot inUse) {
    DimensionSnapshot snapshot = DimensionSnapshot.of(loaded);
    PipelineChange.requireCompatible(inUse, snapshot, out);
    return snapshot;
  }

  private void report(int version) {
    List<DimensionHealth> health = loader.health();
    listener.dimensionsChecked(health);
    for (int i = 0; i < health.size(); i++) {
      DimensionHealth now = health.get(i);
      String earlierProblem = announced.isEmpty() ? null : announced.get(i).problem();
      long earlierBad = announced.isEmpty() ? 0 : announced.get(i).badRecords().count();
      if (!Objects.equals(now.problem(), earlierProblem)) {
        listener.notice(
            now.problem() == null
                ? now.name() + " can be read again."
                : format(
                    "Keeping the rows of %s in version %d of the dimensions. %s",
                    now.name(), version, now.problem()));
      }
      if (now.badRecords().count() > earlierBad) {
        listener.notice(
            format(
                "%s has %s. %s",
                now.name(),
                counted(now.badRecords().count(), "bad record"),
                requireNonNull(now.badRecords().example())));
      }
    }
    announced = health;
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
  @SuppressWarnings("ReferenceEquality") // An equal watch from a later call must not match.
  private synchronized @Nullable DimensionSnapshot storeIfStillWatching(
      DimensionSnapshot loaded, Watch now) throws IOException {
    return watch == now ? new SnapshotStore(out).writeAfter(now.inUse(), loaded) : null;
  }
}
