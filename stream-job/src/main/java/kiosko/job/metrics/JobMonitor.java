package kiosko.job.metrics;

import static java.util.Objects.requireNonNull;
import static kiosko.core.failure.Setting.BOOTSTRAP_SERVER;
import static kiosko.core.failure.Setting.OUT;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.OpenTransaction;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Time;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.storage.JobWait;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.apache.commons.lang3.event.EventListenerSupport;
import org.jspecify.annotations.Nullable;

/**
 * Polls the topic and reports the job's condition. It has a thread of its own, so that lag and
 * health stay true while the job's thread is busy or stuck.
 */
public final class JobMonitor implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration TRANSACTION_POLL = Duration.ofSeconds(2);

  private final TopicAdmin admin;
  private final String topicName;
  private final OutFolder out;
  private final Time time;
  private final ProgressTracker tracker;
  private final StatusFiles statusFiles;
  private final JobObserver observer;
  private final Object polling = new Object();
  private final OverdueTransactions overdue = new OverdueTransactions();
  private final Stopwatch sinceTransactionPoll;
  private volatile Time.@Nullable Repeating polls;
  private volatile @Nullable TopicState latest;
  private @Nullable TopicState atTransactionPoll;
  private volatile boolean topicHasExisted;
  private @Nullable JobCondition reported;
  private @Nullable JobWait announced;
  private boolean closed;

  public JobMonitor(
      TopicAdmin admin,
      String topic,
      OutFolder out,
      WriterLock lock,
      List<JobObserver> observers,
      Time time) {
    this.admin = admin;
    this.topicName = topic;
    this.out = out;
    this.time = time;
    this.tracker = new ProgressTracker(time::millis);
    this.statusFiles = new StatusFiles(out, lock, time);
    this.sinceTransactionPoll = time.stopwatch();
    EventListenerSupport<JobObserver> all =
        new EventListenerSupport<>(JobObserver.class, JobObserver.class.getClassLoader());
    Stream.concat(Stream.of(tracker, statusFiles), observers.stream()).forEach(all::addListener);
    this.observer = all.fire();
    report();
  }

  public TopicAdmin admin() {
    return admin;
  }

  public ProgressTracker tracker() {
    return tracker;
  }

  /** Passes each event to all observers. */
  public JobObserver observer() {
    return observer;
  }

  /**
   * Throws if Kafka does not answer, which at the start is more likely a mistake than an outage.
   */
  public void start() {
    topicHasExisted = admin.find(topicName).isPresent() || PinnedTables.lastRecord(out).isPresent();
    synchronized (this) {
      if (!closed) {
        polls = time.repeat("job-monitor", POLL, () -> poll().ifPresent(this::pollTransactions));
      }
    }
  }

  /** The topic as a poll last found it. Throws what has ended the polling, if anything has. */
  public TopicState latest() {
    Optional.ofNullable(polls).ifPresent(Time.Repeating::rethrow);
    return requireNonNull(latest);
  }

  /** The job has turned to something other than reading the topic. */
  public void begin(JobPhase phase, String description) {
    tracker.begin(phase, description);
    report();
  }

  /** Asks Kafka now. Empty if it lacks the topic, or does not answer. */
  public Optional<TopicState> poll() {
    synchronized (polling) {
      try {
        Optional<TopicState> topic = admin.find(topicName);
        topic.ifPresentOrElse(this::found, this::missing);
        return topic;
      } catch (RunFailedException e) {
        if (!TopicAdmin.isOutage(e)) {
          throw e;
        }
        tracker.topicUnavailable(
            JobPhase.WAITING_FOR_KAFKA,
            format("Waiting for Kafka at %s, which does not answer.", admin.connection()));
        return Optional.empty();
      } finally {
        report();
      }
    }
  }

  /** Tells the observer of the job's condition, if that has changed. */
  public synchronized void report() {
    JobCondition now = tracker.condition();
    if (closed) {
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
  public void close() {
    synchronized (this) {
      closed = true;
      Optional.ofNullable(polls).ifPresent(Time.Repeating::close);
    }
    statusFiles.close();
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
            && !now.hasLasted(ProgressTracker.SLOW, time.millis());
    if (!routine && (announced == null || !announced.continues(wait))) {
      announced = wait;
      observer.notice(wait.toString());
    }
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
              "Kafka at %s no longer has topic %s. Check %s and the topic's name; if it was deleted, a new one needs a new %s.",
              admin.connection(), topicName, BOOTSTRAP_SERVER, OUT));
    } else {
      tracker.topicUnavailable(
          JobPhase.WAITING_FOR_TOPIC,
          format("Waiting for topic %s, which does not exist yet.", topicName));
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
    tracker.transactionsOverdue(overdue.among(open, time.millis()));
  }
}
