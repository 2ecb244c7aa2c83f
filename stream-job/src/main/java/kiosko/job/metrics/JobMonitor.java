package kiosko.job.metrics;

import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.OpenTransaction;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.job.JobSettings;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.storage.JobWait;
import org.jspecify.annotations.Nullable;

/**
 * Polls the topic and reports the job's condition. It has a thread of its own, so that lag and
 * health stay true while the job's threads are busy or stuck.
 */
public final class JobMonitor implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration TRANSACTION_POLL = Duration.ofSeconds(2);

  private final JobSettings settings;
  private final TopicAdmin admin;
  private final ProgressTracker tracker;
  private final JobObserver observer;
  private final StopSignal closed = new StopSignal();
  private final Object polling = new Object();
  private final OverdueTransactions overdue = new OverdueTransactions();
  private final Stopwatch sinceTransactionPoll = Stopwatch.createStarted();

  private volatile @Nullable Background<?> poller;
  private volatile @Nullable TopicState latest;
  private @Nullable TopicState atTransactionPoll;
  private volatile boolean topicHasExisted;
  private @Nullable JobCondition reported;
  private @Nullable JobWait announced;

  /** {@code observer} must include {@code tracker}. */
  public JobMonitor(
      JobSettings settings, TopicAdmin admin, ProgressTracker tracker, JobObserver observer) {
    this.settings = settings;
    this.admin = admin;
    this.tracker = tracker;
    this.observer = observer;
    report();
  }

  /**
   * Returns whether the topic has ever existed. Throws if Kafka does not answer, which at the start
   * is more likely a mistake than an outage.
   */
  public boolean start() {
    topicHasExisted =
        admin.find(settings.topic()).isPresent()
            || PinnedTables.lastRecord(settings.out()).isPresent();
    poller = new Background<>("job-monitor", this::pollUntilClosed);
    return topicHasExisted;
  }

  /**
   * The topic at the last poll that found it. Throws what has ended the polling, if anything has.
   */
  public Optional<TopicState> latest() {
    Optional.ofNullable(poller).filter(Background::isDone).ifPresent(Background::rethrow);
    return Optional.ofNullable(latest);
  }

  /** Asks Kafka now. Empty if it lacks the topic, or does not answer. */
  public Optional<TopicState> poll() {
    synchronized (polling) {
      try {
        Optional<TopicState> topic = admin.find(settings.topic());
        topic.ifPresentOrElse(this::found, this::missing);
        return topic;
      } catch (RunFailedException e) {
        if (!TopicAdmin.isOutage(e)) {
          throw e;
        }
        tracker.topicUnavailable(
            JobPhase.WAITING_FOR_KAFKA,
            format("Waiting for Kafka at %s, which does not answer.", settings.kafka()));
        return Optional.empty();
      } finally {
        report();
      }
    }
  }

  /** Tells the observer of the job's condition, if that has changed. */
  public synchronized void report() {
    JobCondition now = tracker.condition();
    if (closed.isRaised()) {
      return;
    }
    if (!now.equals(reported)) {
      reported = now;
      observer.conditionChanged(now);
    }
    announce(now);
  }

  /** A poll that is waiting for Kafka is left to end by itself. */
  @Override
  public synchronized void close() {
    closed.raise();
  }

  private void announce(JobCondition now) {
    JobWait wait = now.waiting().orElse(null);
    if (wait == null) {
      if (announced != null) {
        observer.notice("The wait is over.");
      }
      announced = null;
      return;
    }
    boolean routine =
        (now.phase() == JobPhase.STARTING || now.phase() == JobPhase.RECOVERING)
            && !now.hasLasted(ProgressTracker.SLOW, System.currentTimeMillis());
    if (!routine && (announced == null || !announced.continues(wait))) {
      announced = wait;
      observer.notice(wait.toString());
    }
  }

  private boolean pollUntilClosed() {
    for (closed.pause(POLL); !closed.isRaised(); closed.pause(POLL)) {
      poll().ifPresent(this::pollTransactions);
    }
    return true;
  }

  private void found(TopicState topic) {
    topicHasExisted = true;
    latest = topic;
    observer.topicSeen(topic);
  }

  private void missing() {
    if (topicHasExisted) {
      tracker.topicUnavailable(
          JobPhase.TOPIC_MISSING,
          format(
              "Kafka at %s no longer has topic %s. Check --bootstrap-server and the topic's name; if it was deleted, a new one needs a new --out.",
              settings.kafka(), settings.topic()));
    } else {
      tracker.topicUnavailable(
          JobPhase.WAITING_FOR_TOPIC,
          format("Waiting for topic %s, which does not exist yet.", settings.topic()));
    }
  }

  /** Kafka is asked only about transactions that have stayed open from one poll to the next. */
  private void pollTransactions(TopicState topic) {
    if (sinceTransactionPoll.elapsed().compareTo(TRANSACTION_POLL) < 0) {
      return;
    }
    sinceTransactionPoll.reset().start();
    List<OpenTransaction> open =
        atTransactionPoll == null ? List.of() : admin.openTransactions(atTransactionPoll, topic);
    atTransactionPoll = topic;
    tracker.transactionsOverdue(overdue.among(open, System.currentTimeMillis()));
  }
}
