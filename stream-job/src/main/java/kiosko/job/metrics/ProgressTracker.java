package kiosko.job.metrics;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.OpenTransaction;
import kiosko.core.kafka.TopicState;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.jspecify.annotations.Nullable;

/**
 * Derives the job's {@link JobCondition} from what its threads report. The first that applies:
 *
 * <ol>
 *   <li>Kafka does not answer, or lacks the topic.
 *   <li>An outage has failed an attempt, and no new offset has been committed since.
 *   <li>The job is starting or recovering.
 *   <li>Stalled: there are offsets to read, and none was committed for five minutes.
 *   <li>It has read up to a transaction that is overdue.
 *   <li>Running, but on the same work for 30 s. The condition then names that work.
 *   <li>Running.
 * </ol>
 *
 * <p>Only new offsets count as progress. A recovery, a compaction or a change of dimensions commits
 * too, but brings the job no nearer to the end of the topic.
 */
public final class ProgressTracker implements JobObserver {
  static final Duration SLOW = Duration.ofSeconds(30);
  static final Duration STALLED = Duration.ofMinutes(5);

  private static final Duration HEALTHY_IDLE = Duration.ofMinutes(1);

  private final LongSupplier epochMillis;
  private JobCondition work;
  private boolean streaming;
  private @Nullable JobCondition topicUnavailable;
  private @Nullable JobCondition outage;
  private @Nullable TopicState topic;
  private @Nullable Offsets position;
  private List<OpenTransaction> overdue = List.of();
  private @Nullable Long behindSinceMillis;
  private long streamingSinceMillis;
  private long progressCount;

  public ProgressTracker(LongSupplier epochMillis) {
    this.epochMillis = epochMillis;
    this.work =
        JobCondition.of(
            JobPhase.STARTING,
            "Starting Spark and loading the dimensions.",
            epochMillis.getAsLong());
  }

  synchronized void begin(JobPhase phase, String description) {
    work = JobCondition.of(phase, description, epochMillis.getAsLong());
    streaming = false;
  }

  public void awaitingBatch() {
    streaming("Waiting for Spark to start a batch.");
  }

  public void workingOn(List<OffsetRange> batch) {
    streaming("Working on the batch of " + OffsetRange.summarize(batch) + ".");
  }

  synchronized void streaming(String description) {
    long since = streaming ? streamingSinceMillis : epochMillis.getAsLong();
    begin(JobPhase.RUNNING, description);
    streaming = true;
    streamingSinceMillis = since;
  }

  /** The outage is shown through all further attempts, until one succeeds. */
  public synchronized void attemptFailed(JobPhase phase, String reason) {
    outage = continuing(outage, phase, reason);
    streaming = false;
  }

  synchronized void topicUnavailable(JobPhase phase, String reason) {
    topicUnavailable = continuing(topicUnavailable, phase, reason);
  }

  synchronized void transactionsOverdue(List<OpenTransaction> transactions) {
    overdue = transactions;
  }

  @Override
  public synchronized void topicSeen(TopicState seen) {
    long now = epochMillis.getAsLong();
    topic = seen;
    topicUnavailable = null;
    updateBehind();
    if (streaming && behindSinceMillis == null) {
      outage = null;
      if (now - streamingSinceMillis >= HEALTHY_IDLE.toMillis()) {
        progressCount++;
      }
    }
  }

  @Override
  public void resumed(CommitRecord record, DimensionSnapshot snapshot) {
    covered(record.state().consumed().end());
  }

  @Override
  public void committed(CommitReport commit) {
    covered(commit.record().state().consumed().end());
  }

  synchronized void covered(Offsets end) {
    if (position != null && !position.reaches(end)) {
      progressCount++;
      behindSinceMillis = null;
      outage = null;
    }
    position = end;
    updateBehind();
  }

  /**
   * Rises when new offsets are committed, and while the job has been healthy and idle for a while.
   */
  public synchronized long progressCount() {
    return progressCount;
  }

  /** Whether there are offsets that it could read, and has not. */
  public synchronized boolean isBehind() {
    return behindSinceMillis != null;
  }

  public synchronized JobCondition condition() {
    if (topicUnavailable != null) {
      return topicUnavailable;
    }
    if (outage != null) {
      return outage;
    }
    if (work.phase() != JobPhase.RUNNING) {
      return work;
    }
    return withoutProgress(STALLED, JobPhase.STALLED)
        .or(this::behindTransactions)
        .or(() -> withoutProgress(SLOW, JobPhase.RUNNING))
        .orElse(
            !streaming && work.hasLasted(SLOW, epochMillis.getAsLong())
                ? work
                : JobCondition.ADVANCING);
  }

  private Optional<JobCondition> withoutProgress(Duration limit, JobPhase phase) {
    if (behindSinceMillis == null
        || epochMillis.getAsLong() - behindSinceMillis < limit.toMillis()) {
      return Optional.empty();
    }
    String reason =
        format(
            "No progress, with %s to read. %s",
            counted(readableOffsets(), "offset"), work.waiting().orElseThrow().reason());
    return Optional.of(JobCondition.of(phase, reason, behindSinceMillis));
  }

  private Optional<JobCondition> behindTransactions() {
    List<OpenTransaction> blocking = overdue.stream().filter(this::blocks).toList();
    if (blocking.isEmpty()) {
      return Optional.empty();
    }
    JobCondition condition =
        JobCondition.of(
            JobPhase.WAITING_FOR_TRANSACTION,
            format(
                "Waiting for %s. It ends when its producer commits or restarts, or at its transaction.timeout.ms; kafka-transactions.sh can abort it.",
                blocking.stream().map(Object::toString).collect(joining(", and for "))),
            blocking.stream()
                .mapToLong(each -> requireNonNullElse(each.startedMillis(), Long.MAX_VALUE))
                .min()
                .orElseThrow());
    return Optional.of(new JobCondition(condition.phase(), condition.waiting(), blocking));
  }

  private boolean blocks(OpenTransaction transaction) {
    if (topic == null || position == null) {
      return false;
    }
    Offsets stable = topic.stable();
    Offsets read = position;
    return transaction.heldBack().stream()
        .anyMatch(
            range ->
                stable.at(range.partition()) == range.from()
                    && read.at(range.partition()) >= range.from());
  }

  private void updateBehind() {
    if (readableOffsets() == 0) {
      behindSinceMillis = null;
    } else if (behindSinceMillis == null) {
      behindSinceMillis = epochMillis.getAsLong();
    }
  }

  private long readableOffsets() {
    return position == null || topic == null ? 0 : position.distanceTo(topic.stable());
  }

  private JobCondition continuing(@Nullable JobCondition earlier, JobPhase phase, String reason) {
    return JobCondition.of(
        phase,
        reason,
        earlier != null && earlier.phase() == phase
            ? earlier.waiting().orElseThrow().sinceMillis()
            : epochMillis.getAsLong());
  }
}
