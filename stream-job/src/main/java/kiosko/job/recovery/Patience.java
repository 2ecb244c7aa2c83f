package kiosko.job.recovery;

import static java.util.Objects.requireNonNull;
import static kiosko.schemas.text.Text.format;

import java.time.Duration;
import java.util.Optional;
import kiosko.job.JobObserver;
import kiosko.job.JobPhase;
import kiosko.job.JobSettings;
import kiosko.schemas.StopSignal;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.KioskoException;
import kiosko.schemas.failure.RunFailedException;
import kiosko.schemas.kafka.Cluster;
import kiosko.schemas.kafka.TopicState;
import kiosko.schemas.wire.SchemaRegistry;
import kiosko.tables.storage.ObjectStore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what the job waits out, what it tries again, and what ends it. */
public final class Patience {
  private static final Logger LOG = LoggerFactory.getLogger(Patience.class);
  private static final int ATTEMPTS_WITHOUT_PROGRESS = 3;
  private static final Duration PAUSE = Duration.ofMillis(250);

  private final JobSettings settings;
  private final Cluster cluster;
  private final JobObserver observer;
  private final StopSignal stop;

  private boolean kafkaIsAway;
  private int failures;
  private long lastSequence = -1;

  public Patience(JobSettings settings, Cluster cluster, JobObserver observer, StopSignal stop) {
    this.settings = settings;
    this.cluster = cluster;
    this.observer = observer;
    this.stop = stop;
  }

  /** Empty if the job was told to stop first. */
  public Optional<TopicState> awaitTopic() {
    boolean said = false;
    while (!stop.isRaised()) {
      Optional<TopicState> topic = look();
      if (topic.isPresent()) {
        return topic;
      }
      observer.entered(kafkaIsAway ? JobPhase.WAITING_FOR_KAFKA : JobPhase.WAITING_FOR_TOPIC);
      if (!said && !kafkaIsAway) {
        observer.notice(
            format("Waiting for topic %s, which does not exist yet.", settings.topic()));
        said = true;
      }
      stop.pause(PAUSE);
    }
    return Optional.empty();
  }

  /** Empty if there is no such topic or Kafka is away, which the user is told once. */
  public Optional<TopicState> look() {
    try {
      Optional<TopicState> topic = cluster.find(settings.topic());
      if (kafkaIsAway) {
        observer.notice("Kafka is back.");
      }
      kafkaIsAway = false;
      return topic;
    } catch (RunFailedException e) {
      if (!Cluster.isOutage(e)) {
        throw e;
      }
      if (!kafkaIsAway) {
        observer.notice(
            format("Waiting for Kafka at %s, which does not answer.", settings.kafka()));
      }
      kafkaIsAway = true;
      observer.entered(JobPhase.WAITING_FOR_KAFKA);
      return Optional.empty();
    }
  }

  public void progressTo(long sequence) {
    if (lastSequence >= 0 && sequence > lastSequence) {
      failures = 0;
    }
    lastSequence = sequence;
  }

  /** Returns when it is worth recovering from the failure; throws if it never will be. */
  public void outlast(Exception failure) {
    LOG.warn("The job was interrupted by a failure", failure);
    observer.entered(JobPhase.RECOVERING);
    if (failure instanceof InterruptedException) {
      stop.raise();
    }
    if (stop.isRaised() || Cluster.isOutage(failure)) {
      stop.pause(PAUSE);
      return;
    }
    if (!settings.out().isLocal() && ObjectStore.isOutage(failure)) {
      observer.entered(JobPhase.WAITING_FOR_STORAGE);
      observer.notice(
          format("Waiting for the store of %s: %s.", settings.out(), Causes.reason(failure)));
      stop.pause(Duration.ofSeconds(2));
      return;
    }
    if (Causes.find(failure, SchemaRegistry.UnavailableException.class).isPresent()) {
      awaitRegistry(Causes.find(failure, SchemaRegistry.UnavailableException.class).get());
      return;
    }
    Optional<KioskoException> known = KioskoException.within(failure);
    if (known.isPresent()) {
      throw known.get();
    }
    String reason = Causes.reason(failure);
    if (reason.contains("No space left") || reason.contains("quota exceeded")) {
      throw new RunFailedException(
          failure,
          "The disk that holds %s is full. Nothing committed is lost: make room, and start the job again.",
          settings.out());
    }
    if (++failures >= ATTEMPTS_WITHOUT_PROGRESS) {
      throw new RunFailedException(
          failure,
          "The job failed %d times in a row: %s. Nothing committed is lost.",
          failures,
          reason);
    }
    observer.notice(format("A step failed (%s). Recovering from the tables.", reason));
    stop.pause(PAUSE);
  }

  private void awaitRegistry(SchemaRegistry.UnavailableException outage) {
    SchemaRegistry registry = SchemaRegistry.of(settings.pipeline().pipeline()).orElseThrow();
    observer.entered(JobPhase.WAITING_FOR_REGISTRY);
    observer.notice(format("Waiting: %s.", requireNonNull(outage.getMessage())));
    do {
      stop.pause(Duration.ofSeconds(1));
    } while (!stop.isRaised() && !registry.answers());
  }
}
