package kiosko.job;

import static kiosko.schemas.text.Text.format;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import kiosko.job.plan.ShuffleMeter;
import kiosko.job.query.RunningQuery;
import kiosko.job.recovery.DimensionWatcher;
import kiosko.job.recovery.Patience;
import kiosko.job.recovery.Recovery;
import kiosko.job.step.PipelineChange;
import kiosko.job.step.Steps;
import kiosko.schemas.Background;
import kiosko.schemas.StopSignal;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.kafka.Offsets;
import kiosko.schemas.kafka.TopicState;
import kiosko.tables.ledger.CommitRecord;
import kiosko.tables.ledger.PinnedTables;
import kiosko.tables.ledger.Reason;
import kiosko.tables.snapshot.Snapshot;
import kiosko.tables.storage.WriterLock;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.OptionConverters;

/**
 * The streaming job.
 *
 * <pre>Kafka (read_committed) -> decode -> broadcast joins -> foreachBatch: find duplicates, commit
 * </pre>
 *
 * <p>It recovers from the tables and streams until it is done or something fails. What can be cured
 * by waiting or by trying again leads to the same recovery as a restart does.
 */
public final class EnrichJob {
  private static final Duration POLL = Duration.ofMillis(500);

  private final JobSettings settings;
  private final JobObserver observer;
  private final StopSignal stop;
  private final Cluster cluster;
  private final WriterLock lock;
  private final SparkSession spark;
  private final DimensionWatcher watcher;
  private final Patience patience;

  private Snapshot wanted;
  private Set<Reason> toRetry;
  private volatile @Nullable Offsets stopAt;

  private EnrichJob(
      JobSettings settings,
      JobObserver observer,
      StopSignal stop,
      Cluster cluster,
      WriterLock lock) {

    this.settings = settings;
    this.observer = observer;
    this.stop = stop;
    this.cluster = cluster;
    this.lock = lock;
    this.watcher = new DimensionWatcher(settings.pipeline());
    this.patience = new Patience(settings, cluster, observer, stop);
    this.toRetry = settings.retryRejected() ? Set.of(Reason.MALFORMED, Reason.UNMATCHED) : Set.of();

    // Each of the three takes seconds, mostly to load classes.
    Background<?> reachable = new Background<>("kafka-check", () -> cluster.find(settings.topic()));
    Background<SparkSession> session =
        new Background<>(
            "spark-start",
            () -> settings.spark().newSession(settings.pipeline().pipeline().timezone()));
    this.wanted = Snapshot.load(settings.pipeline(), session::get);
    reachable.rethrow();
    this.spark = session.get();
  }

  /** Returns the last commit record when told to stop, or when it has drained the topic. */
  public static Optional<CommitRecord> run(
      JobSettings settings, JobObserver observer, StopSignal stop) {
    try (Cluster cluster = new Cluster(settings.kafka());
        WriterLock lock = WriterLock.acquire(settings.out())) {
      new EnrichJob(settings, observer, stop, cluster, lock).runUntilDone();
      return PinnedTables.lastRecord(settings.out());
    }
  }

  private void runUntilDone() {
    observer.sparkStarted(OptionConverters.toJava(spark.sparkContext().uiWebUrl()));
    try (ShuffleMeter shuffle = ShuffleMeter.attach(spark)) {
      boolean done = false;
      while (!done && !stop.isRaised()) {
        try {
          done = recoverAndStream(shuffle);
        } catch (Exception e) {
          patience.outlast(e);
        }
      }
    }
  }

  /** False if it must recover again. */
  private boolean recoverAndStream(ShuffleMeter shuffle) throws Exception {
    Optional<TopicState> topic = patience.awaitTopic();
    if (topic.isEmpty()) {
      return true;
    }
    fixEndIfDraining();
    observer.entered(JobPhase.RECOVERING);
    try (Steps steps =
        Recovery.open(spark, cluster, lock, topic.get(), wanted, settings, observer)) {
      boolean finished = stream(steps, shuffle);
      if (finished && steps.isSound()) {
        steps.finishUpkeep(stop);
      }
      return finished;
    }
  }

  /** Runs one query for each version of the dimensions. False if the job must recover again. */
  private boolean stream(Steps steps, ShuffleMeter shuffle) throws Exception {
    RunningQuery.Context context =
        new RunningQuery.Context(
            settings,
            cluster,
            shuffle,
            observer,
            position -> stopAt != null && position.reaches(stopAt));
    while (true) {
      observer.resumed(steps.ledger().record(), wanted);
      steps.adopt(wanted, toRetry);
      toRetry = Set.of();
      try (RunningQuery query =
          new RunningQuery(context, steps, spark, cluster.require(settings.topic()))) {
        boolean finished = watch(query, steps);
        boolean sound = query.drain();
        if (finished || !sound) {
          return finished;
        }
      }
    }
  }

  /** Returns true when the job is finished, and false when the dimensions have changed. */
  private boolean watch(RunningQuery query, Steps steps)
      throws StreamingQueryException, InterruptedException {
    while (!stop.isRaised() && !query.isDone()) {
      lock.requireHeld();
      patience
          .look()
          .ifPresent(
              topic -> {
                steps.ledger().state().coverage().requireSameTopicId(topic.id(), settings.out());
                observer.topicSeen(topic);
                observer.entered(JobPhase.RUNNING);
              });
      fixEndIfDraining();
      if (takeNewDimensions(steps)) {
        return false;
      }
      query.awaitBatch(POLL);
      patience.progressTo(steps.ledger().record().sequence());
    }
    return true;
  }

  private void fixEndIfDraining() {
    if (stopAt == null && settings.drain().isRaised()) {
      stopAt = patience.look().map(TopicState::stable).orElse(null);
    }
  }

  private boolean takeNewDimensions(Steps steps) {
    try {
      Optional<Snapshot> changed =
          watcher
              .loadIfChanged(() -> Snapshot.load(settings.pipeline(), () -> spark))
              .filter(snapshot -> !snapshot.hasSameContent(wanted));
      changed.ifPresent(
          snapshot -> PipelineChange.requireCompatible(steps.snapshot(), snapshot, settings.out()));
      wanted = changed.orElse(wanted);
      return changed.isPresent();
    } catch (RefusedException e) {
      observer.notice(
          format(
              "Keeping version %d of the dimensions. %s",
              steps.snapshot().version(), e.getMessage()));
      return false;
    }
  }
}
