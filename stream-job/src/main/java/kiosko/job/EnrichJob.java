package kiosko.job;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.job.commit.BatchCommitter;
import kiosko.job.enrich.DimensionReloader;
import kiosko.job.metrics.JobCondition;
import kiosko.job.metrics.JobMonitor;
import kiosko.job.metrics.JobObserver;
import kiosko.job.metrics.JobPhase;
import kiosko.job.metrics.Observers;
import kiosko.job.metrics.ProgressTracker;
import kiosko.job.metrics.ShuffleMeter;
import kiosko.job.metrics.WaitPublisher;
import kiosko.job.source.BatchSize;
import kiosko.job.source.StreamQuery;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.JobWait;
import kiosko.tables.storage.WriterLock;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import scala.jdk.javaapi.OptionConverters;

/**
 * The streaming job.
 *
 * <pre>Kafka (read_committed) -> decode -> broadcast joins -> foreachBatch: find duplicates, commit
 * </pre>
 *
 * <p>It recovers from the tables, and then runs one query after another until it is done. New
 * dimensions, a new batch size or an outage of Kafka or the registry need only a new query. Any
 * other failure that trying again may cure leads to the same recovery as a restart does.
 */
public final class EnrichJob {
  private static final Duration POLL = Duration.ofMillis(500);

  /** A job that is behind streams for this many times as long as a change of dimensions took. */
  private static final int STREAMING_PER_SWITCH = 3;

  /**
   * How a run has ended.
   *
   * @param heldBackBy the open transactions that kept it from draining the topic, if any did
   */
  public record Result(Optional<CommitRecord> lastCommit, Optional<JobWait> heldBackBy) {}

  private final JobSettings settings;
  private final JobObserver observer;
  private final StopSignal stop;
  private final TopicAdmin admin;
  private final WriterLock lock;
  private final ProgressTracker tracker;
  private final JobMonitor monitor;
  private final SparkSession spark;
  private final DimensionReloader dimensions;
  private final RetryPolicy retries;
  private final StopPoint stopPoint;

  private DimensionSnapshot wanted;
  private boolean retryRejected;
  private Duration lastLoad = Duration.ZERO;
  private Optional<JobWait> heldBackBy = Optional.empty();

  private EnrichJob(
      JobSettings settings,
      JobObserver observer,
      StopSignal stop,
      TopicAdmin admin,
      WriterLock lock,
      ProgressTracker tracker,
      JobMonitor monitor) {
    this.settings = settings;
    this.observer = observer;
    this.stop = stop;
    this.admin = admin;
    this.lock = lock;
    this.tracker = tracker;
    this.monitor = monitor;
    this.dimensions = new DimensionReloader(settings, observer::notice);
    this.retries = new RetryPolicy(settings, monitor, tracker, observer, stop);
    this.stopPoint = new StopPoint(settings.drain(), monitor, tracker);
    this.retryRejected = settings.retryRejected();

    // Each of the three takes seconds, mostly to load classes.
    Background<?> reachable = new Background<>("kafka-check", monitor::start);
    Background<SparkSession> session =
        new Background<>(
            "spark-start",
            () -> settings.spark().newSession(settings.pipeline().pipeline().timezone()));
    this.wanted = DimensionSnapshot.load(settings.pipeline());
    reachable.rethrow();
    this.spark = session.get();
  }

  /** Returns when told to stop, or when it has drained the topic as far as it can. */
  public static Result run(JobSettings settings, JobObserver observer, StopSignal stop) {
    ProgressTracker tracker = new ProgressTracker(System::currentTimeMillis);
    try (TopicAdmin admin = new TopicAdmin(settings.kafka());
        WriterLock lock = WriterLock.acquire(settings.out());
        WaitPublisher publisher = new WaitPublisher(settings.out(), lock)) {
      JobObserver all = new Observers(List.of(tracker, publisher, observer));
      try (JobMonitor monitor = new JobMonitor(settings, admin, tracker, all)) {
        EnrichJob job = new EnrichJob(settings, all, stop, admin, lock, tracker, monitor);
        job.runUntilDone();
        return new Result(PinnedTables.lastRecord(settings.out()), job.heldBackBy);
      }
    }
  }

  private void runUntilDone() {
    observer.sparkStarted(OptionConverters.toJava(spark.sparkContext().uiWebUrl()));
    try (ShuffleMeter shuffle = ShuffleMeter.attach(spark)) {
      StreamQuery.Context context =
          new StreamQuery.Context(
              settings,
              shuffle,
              observer,
              tracker,
              BatchSize.of(spark, settings.batchRecords()),
              stopPoint::isReached);
      while (!stop.isRaised()) {
        try {
          recoverAndStream(context);
          return;
        } catch (Exception e) {
          retries.handleFailure(e);
        }
      }
    }
  }

  private void recoverAndStream(StreamQuery.Context context) throws Exception {
    Optional<TopicState> topic = awaitTopic();
    if (topic.isEmpty()) {
      return;
    }
    begin(JobPhase.RECOVERING, "Opening the tables and building the duplicate index.");
    try (BatchCommitter batches =
        Recovery.open(spark, admin, lock, topic.get(), wanted, settings, observer)) {
      boolean finished = false;
      while (!finished && !stop.isRaised()) {
        try {
          finished = runQuery(context, batches);
        } catch (Exception e) {
          // The index takes minutes to build, and a read that failed has not touched it.
          if (!batches.isSound() || !RetryPolicy.isInputOutage(e)) {
            throw e;
          }
          retries.handleFailure(e);
        }
      }
      if (batches.isSound()) {
        begin(JobPhase.RUNNING, "Merging small files before it exits.");
        batches.finishUpkeep(stop);
      }
    }
  }

  /** False if another query must follow. */
  private boolean runQuery(StreamQuery.Context context, BatchCommitter batches) throws Exception {
    Optional<TopicState> topic = awaitTopic();
    if (topic.isEmpty()) {
      return true;
    }
    batches.committer().state().consumed().requireSameTopic(topic.get(), settings.out());
    observer.resumed(batches.committer().record(), wanted);
    begin(JobPhase.RUNNING, "Storing the dimensions and retrying rejected records.");
    Stopwatch switching = Stopwatch.createStarted();
    batches.switchDimensions(wanted, retryRejected);
    retryRejected = false;
    try (StreamQuery query = new StreamQuery(context, batches, spark, topic.get())) {
      Duration minRun = switching.elapsed().plus(lastLoad).multipliedBy(STREAMING_PER_SWITCH);
      boolean finished = watch(query, batches, minRun);
      query.drain();
      if (query.isDone()) {
        // A topic that is new or was cut short has little to read, which is not being caught up.
        batches
            .committer()
            .state()
            .consumed()
            .requireSameTopic(admin.require(settings.topic()), settings.out());
      }
      return finished;
    }
  }

  /** Returns true when the job is finished, and false when only the query is. */
  private boolean watch(StreamQuery query, BatchCommitter batches, Duration minRun)
      throws StreamingQueryException, InterruptedException {
    Stopwatch running = Stopwatch.createStarted();
    long progressAtStart = tracker.progressCount();
    while (!stop.isRaised() && !query.isDone()) {
      lock.requireHeld();
      ConsumedOffsets consumed = batches.committer().state().consumed();
      consumed.requireSameTopicId(monitor.latest().orElseThrow().id(), settings.out());
      stopPoint.update();
      JobCondition condition = tracker.condition();
      if (stopPoint.isHeldBack(consumed.end(), condition)) {
        heldBackBy = condition.waiting();
        return true;
      }
      if (query.hasEnded()) {
        return false;
      }
      // However often the dimensions change, a backlog gets most of the time.
      boolean hadItsTurn =
          tracker.progressCount() > progressAtStart && running.elapsed().compareTo(minRun) > 0;
      if (!query.isEnding() && (hadItsTurn || !tracker.isBehind()) && loadNewDimensions(batches)) {
        query.endAfterBatch();
      } else {
        query.awaitBatch(POLL);
      }
    }
    return true;
  }

  private boolean loadNewDimensions(BatchCommitter batches) {
    Stopwatch loading = Stopwatch.createStarted();
    Optional<DimensionSnapshot> changed = dimensions.loadIfChanged(batches.snapshot());
    if (changed.isPresent()) {
      wanted = changed.get();
      lastLoad = loading.elapsed();
    }
    return changed.isPresent();
  }

  /** Empty if the job was told to stop first. */
  private Optional<TopicState> awaitTopic() {
    while (!stop.isRaised()) {
      Optional<TopicState> topic = monitor.poll();
      stopPoint.update();
      if (topic.isPresent()) {
        return topic;
      }
      stop.pause(POLL);
    }
    return Optional.empty();
  }

  private void begin(JobPhase phase, String description) {
    tracker.begin(phase, description);
    monitor.report();
  }
}
