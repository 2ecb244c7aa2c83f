package kiosko.job;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.util.Optional;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.StopSignal;
import kiosko.job.dedup.Claims;
import kiosko.job.metrics.JobMonitor;
import kiosko.job.metrics.JobPhase;
import kiosko.job.metrics.ProgressTracker;
import kiosko.schemas.registry.SchemaRegistry;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides, for each failure, whether the job waits, tries again, or ends. */
final class RetryPolicy {
  private static final Logger LOG = LoggerFactory.getLogger(RetryPolicy.class);
  private static final int MAX_FAILURES_IN_A_ROW = 3;
  private static final Duration MIN_BACKOFF = Duration.ofMillis(250);
  private static final Duration MAX_BACKOFF = Duration.ofSeconds(10);

  private final JobSettings settings;
  private final JobMonitor monitor;
  private final ProgressTracker tracker;
  private final StopSignal stop;

  private long progressAtLastFailure;
  private int failures;
  private Duration backoff = MIN_BACKOFF;

  RetryPolicy(JobSettings settings, JobMonitor monitor, StopSignal stop) {
    this.settings = settings;
    this.monitor = monitor;
    this.tracker = monitor.tracker();
    this.stop = stop;
  }

  /** Whether Kafka, the registry or one task failed, which says nothing about the tables. */
  static boolean isFailedRead(Throwable failure) {
    return TopicAdmin.isOutage(failure)
        || registryOutage(failure).isPresent()
        || failure instanceof Claims.TaskLostException;
  }

  /** Returns when it is worth trying again; throws if it never will be. */
  void handleFailure(Throwable failure) {
    LOG.warn("The job was interrupted by a failure", failure);
    if (failure instanceof InterruptedException) {
      stop.raise();
    }
    if (stop.isRaised()) {
      return;
    }
    if (tracker.progressCount() != progressAtLastFailure) {
      progressAtLastFailure = tracker.progressCount();
      failures = 0;
      backoff = MIN_BACKOFF;
    }
    if (TopicAdmin.isOutage(failure)) {
      // If Kafka is unavailable altogether, or lacks the topic, the monitor says so.
      if (monitor.poll().isPresent()) {
        backOff(
            JobPhase.WAITING_FOR_KAFKA,
            format(
                "Waiting for Kafka at %s, which failed a read: %s.",
                settings.source().kafka(), Causes.reason(failure)));
      }
    } else if (settings.out().storage().isOutage(failure)) {
      backOff(
          JobPhase.WAITING_FOR_STORAGE,
          format("Waiting for the store of %s: %s.", settings.out(), Causes.reason(failure)));
    } else {
      registryOutage(failure).ifPresentOrElse(this::awaitRegistry, () -> count(failure));
    }
  }

  private void count(Throwable failure) {
    Optional<KioskoException> known = KioskoException.within(failure);
    if (known.isPresent()) {
      throw known.get();
    }
    Optional<OutOfMemoryError> outOfMemory = Causes.find(failure, OutOfMemoryError.class);
    if (outOfMemory.isPresent()) {
      throw outOfMemory.get();
    }
    String reason = Causes.reason(failure);
    if (reason.contains("No space left") || reason.contains("quota exceeded")) {
      throw new RunFailedException(
          failure,
          "The disk that holds %s is full. Nothing committed is lost: make room, and start the job again.",
          settings.out());
    }
    if (++failures >= MAX_FAILURES_IN_A_ROW) {
      throw new RunFailedException(
          failure,
          "The job failed %d times in a row: %s. Nothing committed is lost.",
          failures,
          reason);
    }
    monitor
        .observer()
        .notice(format("An attempt failed (%s). Recovering from the tables.", reason));
    stop.pause(MIN_BACKOFF);
  }

  private void awaitRegistry(SchemaRegistry.UnavailableException outage) {
    SchemaRegistry registry = requireNonNull(settings.registry());
    backOff(JobPhase.WAITING_FOR_REGISTRY, "Waiting: " + outage.getMessage() + ".");
    while (!stop.isRaised() && !registry.answers()) {
      stop.pause(Duration.ofSeconds(1));
    }
  }

  private void backOff(JobPhase phase, String reason) {
    tracker.attemptFailed(phase, reason);
    monitor.report();
    stop.pause(backoff);
    backoff = Comparators.min(backoff.multipliedBy(2), MAX_BACKOFF);
  }

  private static Optional<SchemaRegistry.UnavailableException> registryOutage(Throwable failure) {
    return Causes.find(failure, SchemaRegistry.UnavailableException.class);
  }
}
