package kiosko.job;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.memory.MemoryBudget;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.job.commit.BatchCommitter;
import kiosko.job.enrich.DimensionPoller;
import kiosko.job.metrics.JobMonitor;
import kiosko.job.metrics.JobObserver;
import kiosko.job.metrics.JobPhase;
import kiosko.job.metrics.ProgressTracker;
import kiosko.job.metrics.ShuffleMeter;
import kiosko.job.publish.EnrichedRecords;
import kiosko.job.publish.KafkaOutput;
import kiosko.job.source.BatchSize;
import kiosko.job.source.KafkaSource;
import kiosko.job.source.MicroBatch;
import kiosko.job.source.StreamQuery;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.spark.plan.OptimizeOnce;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.current.CurrentFollower;
import kiosko.tables.current.VersionFold;
import kiosko.tables.publish.Publisher;
import kiosko.tables.storage.JobWait;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.jdk.javaapi.OptionConverters;

/**
 * The streaming job. Its packages follow the data, and {@link BatchCommitter#commit} takes one
 * batch through them:
 *
 * <pre>source (Kafka, decode) -> enrich (broadcast joins) -> dedup -> commit -> publish -> metrics
 * </pre>
 *
 * <p>The thread that calls {@link #run} owns the job's state: the tables, the duplicate index and
 * the dimensions in use. Other threads only hand it work. Spark's hands it batches, the dimension
 * poller new snapshots, and table maintenance its results.
 *
 * <pre>
 * from        to          when
 * RECOVERING  PREPARING   the tables and the index are open
 * PREPARING   STREAMING   the wanted dimensions are committed
 * STREAMING   PREPARING   the dimensions have changed
 * STREAMING   FINISHING   the topic is drained as far as it can be, and no retry is due
 * FINISHING   STOPPED     the followers have caught up, and no maintenance is due
 * PREPARING,
 * STREAMING   PREPARING   Kafka, the registry or a task failed before a commit began
 * any         RECOVERING  anything else failed; {@link RetryPolicy} may end the job instead
 * any         STOPPED     the job is told to stop
 * </pre>
 */
public final class EnrichJob {
  private static final Logger LOG = LoggerFactory.getLogger(EnrichJob.class);
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration TOPIC_POLL = Duration.ofMillis(500);

  /** A job that is behind streams for this many times as long as a change of dimensions took. */
  private static final int STREAMING_PER_SWITCH = 4;

  private enum State {
    /** Opens the tables, undoes an unfinished commit, and opens the index of ids. */
    RECOVERING,
    /** Before each query: commits new dimensions, if any, and starts to retry rejected records. */
    PREPARING,
    /** Runs one Spark query, and commits its batches, in turn with the steps of a retry. */
    STREAMING,
    /** Lets {@code current}, the publisher and table maintenance finish. */
    FINISHING,
    STOPPED
  }

  /**
   * How a run has ended.
   *
   * @param heldBackBy the open transactions that kept it from draining the topic, if any did
   */
  public record Result(Optional<CommitRecord> lastCommit, Optional<JobWait> heldBackBy) {}

  private final JobSettings settings;
  private final StopSignal stop;
  private final Time time;
  private final WriterLock lock;
  private final JobMonitor monitor;
  private final ProgressTracker tracker;
  private final JobObserver observer;
  private final DimensionPoller dimensions;
  private final SparkSession spark;
  // Kept across recoveries, so that it need not read the ids of current again.
  private final VersionFold fold;
  private final BatchSize batchSize;
  private final RetryPolicy retries;
  private final StopPoint stopPoint;

  private State state = State.RECOVERING;
  private @Nullable BatchCommitter batches;
  private @Nullable CurrentFollower follower;
  private @Nullable Publisher publisher;

  private DimensionPoller.Loaded wanted;
  private boolean retryRejected;

  private EnrichJob(
      JobSettings settings,
      StopSignal stop,
      Time time,
      WriterLock lock,
      JobMonitor monitor,
      DimensionPoller dimensions) {
    this.settings = settings;
    this.stop = stop;
    this.time = time;
    this.lock = lock;
    this.monitor = monitor;
    this.tracker = monitor.tracker();
    this.observer = monitor.observer();
    this.dimensions = dimensions;
    this.retries = new RetryPolicy(settings, monitor, stop);
    this.stopPoint = new StopPoint(settings.drain(), monitor, time);
    this.retryRejected = settings.retryRejected();
    // Kafka, Spark and the dimensions start in parallel, since each takes seconds to load classes.
    Background<?> reachable = Background.run("kafka-check", monitor::start);
    ZoneId zone = settings.pipeline().pipeline().timezone();
    Background<SparkSession> session =
        new Background<>("spark-start", () -> settings.spark().newSession(zone));
    this.wanted = dimensions.loadFirst();
    reachable.rethrow();
    this.spark = session.get();
    this.fold = new VersionFold(spark, VersionFold.Sizes.within(MemoryBudget.ofThisProcess()));
    this.batchSize =
        new BatchSize(settings.source().batchLimit(), spark.sparkContext()::defaultParallelism);
  }

  /** Returns when told to stop, or when it has drained the topic as far as it can. */
  public static Result run(
      JobSettings settings, List<JobObserver> observers, StopSignal stop, Time time) {
    OutFolder out = settings.out();
    Optional.ofNullable(settings.pipeline().pipeline().publish())
        .ifPresent(publish -> publish.requireOtherThan(settings.source().topic()));
    try (TopicAdmin admin = new TopicAdmin(settings.source().kafka());
        WriterLock lock = out.lock();
        JobMonitor monitor =
            new JobMonitor(admin, settings.source().topic(), out, lock, observers, time);
        DimensionPoller dimensions =
            new DimensionPoller(
                settings.pipeline(), admin.connection(), out, monitor.observer(), time)) {
      EnrichJob job = new EnrichJob(settings, stop, time, lock, monitor, dimensions);
      job.runUntilStopped();
      return new Result(PinnedTables.lastRecord(out), job.stopPoint.heldBackBy());
    }
  }

  private void runUntilStopped() {
    observer.sparkStarted(OptionConverters.toJava(spark.sparkContext().uiWebUrl()));
    try (ShuffleMeter shuffle = ShuffleMeter.attach(spark)) {
      while (state != State.STOPPED && !stop.isRaised()) {
        try {
          state =
              switch (state) {
                case RECOVERING -> recover();
                case PREPARING -> prepareQuery(requireNonNull(batches));
                case STREAMING -> stream(requireNonNull(batches), shuffle);
                case FINISHING -> finish(requireNonNull(batches));
                case STOPPED -> state;
              };
        } catch (Exception | Error e) {
          // The tables and the index stay open if only a read has failed.
          boolean intact = state != State.FINISHING && batches != null && !batches.hasFailed();
          state = intact && RetryPolicy.isFailedRead(e) ? State.PREPARING : State.RECOVERING;
          if (state == State.RECOVERING) {
            closeTables();
          }
          retries.handleFailure(e);
        }
      }
      storeIndex();
    } finally {
      closeTables();
      fold.close();
    }
  }

  /** A failure here loses nothing: the next start reads those ids from the table. */
  private void storeIndex() {
    try {
      if (batches != null) {
        batches.storeIndex();
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("The index was not stored", e);
    }
  }

  private State recover() throws IOException {
    Optional<TopicState> topic = awaitTopic();
    if (topic.isEmpty()) {
      return State.STOPPED;
    }
    monitor.begin(JobPhase.RECOVERING, "Opening the tables and the index of ids.");
    batches =
        new Recovery(spark, settings, monitor.admin(), topic.get(), observer)
            .open(lock, wanted.snapshot(), time);
    if (wanted.snapshot().pipeline().hasVersions()) {
      follower =
          new CurrentFollower(
              batches.tables(), lock, Columns.enriched(wanted.snapshot()), fold, observer);
    }
    return State.PREPARING;
  }

  private State prepareQuery(BatchCommitter open) throws IOException {
    Optional<TopicState> topic = awaitTopic();
    if (topic.isEmpty()) {
      return State.STOPPED;
    }
    open.consumed().requireSameTopic(topic.get(), settings.out());
    observer.resumed(open.lastCommit(), wanted.snapshot());
    monitor.begin(JobPhase.RUNNING, "Storing the dimensions and retrying rejected records.");
    Stopwatch switching = time.stopwatch();

    DimensionPoller.Loaded next = wanted;
    // The prepared broadcasts are used once, since a failed attempt may have closed them.
    wanted = new DimensionPoller.Loaded(next.snapshot(), next.took(), null);
    open.switchDimensions(next, retryRejected);
    retryRejected = false;
    // Only now do the tables have every column of the pipeline.
    Pipeline pipeline = open.snapshot().pipeline();
    if (publisher == null && pipeline.publish() != null) {
      publisher =
          new Publisher(
              open.tables(),
              lock,
              new KafkaOutput(
                  monitor.admin(), pipeline, topic.get().partitions(), observer::notice),
              new EnrichedRecords(spark, settings.out(), pipeline, settings.source().kafka()),
              Publisher.Sizes.DEFAULT,
              observer);
    }
    // However often the dimensions change, a backlog gets most of the time.
    Duration minRun = switching.elapsed().plus(wanted.took()).multipliedBy(STREAMING_PER_SWITCH);
    Stopwatch streaming = time.stopwatch();
    long progress = tracker.progressCount();
    BooleanSupplier hadItsTurn =
        () -> tracker.progressCount() > progress && streaming.elapsed().compareTo(minRun) > 0;
    dimensions.watch(
        spark, open.snapshot(), () -> !tracker.isBehind() || hadItsTurn.getAsBoolean());
    return State.STREAMING;
  }

  private State stream(BatchCommitter open, ShuffleMeter shuffle) throws Exception {
    ConsumedOffsets from = open.consumed();
    SparkSession session = open.enrichment().newSession();
    KafkaConnection kafka = settings.source().kafka();
    TaskChunk chunk = new TaskChunk(open.snapshot().pipeline(), settings.registry());
    Dataset<Row> rows =
        open.enrich(
            KafkaSource.read(session, kafka, monitor.latest(), from.end(), batchSize, chunk, time));
    tracker.awaitingBatch();
    try (StreamQuery query =
        new StreamQuery(OptimizeOnce.of(rows), from.topic(), settings.out(), stop, time)) {
      while (!stop.isRaised() && (!pollDrained(open.consumed()) || open.isRetrying())) {
        lock.requireHeld();

        Optional.ofNullable(follower).ifPresent(CurrentFollower::rethrow);
        Optional.ofNullable(publisher).ifPresent(Publisher::rethrow);
        // A change would start the retry again, and frequent ones would keep it from ending.
        Optional<DimensionPoller.Loaded> changed =
            open.isRetrying() ? Optional.empty() : dimensions.takeChange();
        if (changed.isPresent()) {
          wanted = changed.get();
          return State.PREPARING;
        }
        try (MicroBatch batch = query.awaitBatch(POLL)) {
          if (batch != null) {
            observer.planned(batch.plan(), shuffle.bytes());
            tracker.workingOn(batch.ranges());
            open.commit(batch, chunk, batchSize);
            tracker.awaitingBatch();
          }
        }
        if (open.isRetrying() && !stop.isRaised()) {
          open.retryMore();
        }
      }
      return stop.isRaised() ? State.STOPPED : State.FINISHING;
    } finally {
      dimensions.pause();
    }
  }

  private State finish(BatchCommitter open) throws IOException {
    if (follower != null) {
      monitor.begin(JobPhase.RUNNING, "Bringing the table current up to date before it exits.");
      follower.finish(stop);
    }
    monitor.begin(JobPhase.RUNNING, "Compacting small files before it exits.");
    open.finishMaintenance(stop);
    if (publisher != null) {
      monitor.begin(JobPhase.RUNNING, "Publishing the last rows before it exits.");
      publisher.finish(stop);
    }
    return State.STOPPED;
  }

  private boolean pollDrained(ConsumedOffsets consumed) {
    consumed.requireSameTopicId(monitor.latest().id(), settings.out());
    boolean drained = stopPoint.pollReached(consumed.end());
    if (drained) {
      // A topic that was recreated or truncated also has nothing left to read.
      consumed.requireSameTopic(monitor.admin().require(consumed.topic()), settings.out());
    }
    return drained;
  }

  /** Empty if the job was told to stop first. */
  private Optional<TopicState> awaitTopic() {
    for (; !stop.isRaised(); stop.pause(TOPIC_POLL)) {
      Optional<TopicState> topic = monitor.poll();
      stopPoint.update();
      if (topic.isPresent()) {
        return topic;
      }
    }
    return Optional.empty();
  }

  private void closeTables() {
    Optional.ofNullable(follower).ifPresent(CurrentFollower::close);
    follower = null;
    Optional.ofNullable(publisher).ifPresent(Publisher::close);
    publisher = null;
    Optional.ofNullable(batches).ifPresent(BatchCommitter::close);
    batches = null;
  }
}
