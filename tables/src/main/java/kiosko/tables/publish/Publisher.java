package kiosko.tables.publish;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import kiosko.core.failure.KioskoException;
import kiosko.core.failure.RefusedException;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommitSpan;
import kiosko.tables.commit.Corrections;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.storage.WriterLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends each row of {@code enriched} to a topic once, on a thread of its own.
 *
 * <p>Rows go in the order of their {@link RowPosition}, and each transaction holds the position of
 * its last. So at the start, and after any failure, it fences whoever published before, reads the
 * position, and goes on from there. The stream never waits for it.
 */
public final class Publisher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);
  private static final Duration POLL = Duration.ofMillis(5);
  private static final Duration MIN_BACKOFF = Duration.ofMillis(250);
  private static final Duration MAX_BACKOFF = Duration.ofSeconds(10);

  /** A refusal waits for a person, and each attempt reads its step again. */
  private static final Duration MAX_BACKOFF_IF_REFUSED = Duration.ofMinutes(1);

  private static final Duration MAX_WAIT_TO_CLOSE = Duration.ofSeconds(5);
  private static final Duration QUICK_TRANSACTION = Duration.ofSeconds(2);
  private static final int MAX_TRANSACTION_DIVISOR = 1024;

  /** Hears from the publisher, on its thread. */
  public interface Listener {
    default void published(PublisherPosition position) {}

    /** Why it cannot publish, as a sentence; empty once it can again. */
    default void publishingFailed(Optional<String> problem) {}

    void notice(String message);
  }

  /** Reads and encodes the rows of one step. */
  public interface RowReader {
    /**
     * Those of the files that follow {@code after}, up to and with commit {@code upTo}. They have
     * the columns of {@code last}.
     */
    Step read(TableFiles files, CommitRecord last, RowPosition after, long upTo) throws IOException;

    default void close() {}
  }

  /** The records are in order, and valid until the next read. */
  public record Step(long rows, Iterator<OutputRecord> records) {}

  /**
   * How much it takes on at once.
   *
   * @param stepRows about the most that are read and sorted together; a larger commit is one step
   * @param transactionBytes the most in one transaction. After a failure it takes fewer, since a
   *     slow broker may be the cause
   */
  public record Sizes(long stepRows, long transactionBytes) {
    public static final Sizes DEFAULT = new Sizes(1_000_000, 32 << 20);
  }

  private final TableCommitter tables;
  private final WriterLock lock;
  private final OutputTopic topic;
  private final RowReader reader;
  private final Sizes sizes;
  private final Listener listener;
  private final Time time;
  private final String tableId;
  private final long sequenceAtStart;
  private final Lock working = new ReentrantLock();
  private final Time.Repeating polls;

  /** Null until it has taken the topic over, and after a failure. */
  private @Nullable PublisherPosition position;

  private Instant notBefore = Instant.MIN;
  private Duration backoff = MIN_BACKOFF;
  private Optional<String> problem = Optional.empty();
  private int transactionDivisor = 1;
  private volatile StopSignal stop = new StopSignal();
  private volatile boolean closed;

  public Publisher(
      TableCommitter tables,
      WriterLock lock,
      OutputTopic topic,
      RowReader reader,
      Sizes sizes,
      Listener listener) {
    this.tables = tables;
    this.lock = lock;
    this.topic = topic;
    this.reader = reader;
    this.sizes = sizes;
    this.listener = listener;
    this.time = tables.out().storage().time();
    this.tableId = tables.delta(Table.ENRICHED).id();
    this.sequenceAtStart = tables.record().sequence();
    listener.publishingFailed(Optional.empty());
    this.polls = time.repeat("publisher", POLL, this::poll);
  }

  /** Publishes until it has caught up, and throws if it cannot. */
  public void finish(StopSignal signal) throws IOException {
    stop = signal;
    working.lock();
    try {
      polls.rethrow();
      catchUp();
    } finally {
      working.unlock();
    }
  }

  /** Throws what has ended its thread, such as a lack of memory. */
  public void rethrow() {
    polls.rethrow();
  }

  /**
   * A step in flight first commits what it has sent. One that is waiting for Kafka is left to end
   * by itself.
   */
  @Override
  public void close() {
    closed = true;
    polls.close();
    if (Uninterruptibles.tryLockUninterruptibly(working, MAX_WAIT_TO_CLOSE)) {
      unlock();
    }
  }

  private void poll() {
    working.lock();
    try {
      if (!closed && !time.instant().isBefore(notBefore)) {
        catchUp();
      }
    } catch (Exception e) {
      notBefore = time.instant().plus(backoff);
      backoff =
          Comparators.min(
              backoff.multipliedBy(2),
              e instanceof RefusedException ? MAX_BACKOFF_IF_REFUSED : MAX_BACKOFF);
      report(e);
    } finally {
      unlock();
    }
  }

  private void unlock() {
    try {
      if (closed) {
        topic.close();
        reader.close();
      }
    } finally {
      working.unlock();
    }
  }

  private boolean isStopped() {
    return closed || stop.isRaised();
  }

  /** One call may go on for as long as the stream is ahead of it. */
  private void catchUp() throws IOException {
    try {
      if (position == null) {
        position = takeOver();
      }
      while (!isStopped() && requireNonNull(position).rowsBehind(tables.state()) > 0) {
        step(position);
      }
      recovered();
    } catch (IOException | RuntimeException e) {
      position = null;
      transactionDivisor = Math.min(8 * transactionDivisor, MAX_TRANSACTION_DIVISOR);
      topic.close();
      throw e;
    }
  }

  private PublisherPosition takeOver() {
    lock.requireHeld();
    // First without fencing, so that a job that is refused does not disturb the one that publishes.
    topic.position().ifPresent(this::requireOwn);
    PublisherPosition found = topic.takeOver().orElse(PublisherPosition.start(tableId));
    requireOwn(found);
    listener.published(found);
    return found;
  }

  private void requireOwn(PublisherPosition found) {
    if (!found.isWithin(tableId, tables.record())) {
      throw new RefusedException(
          "Cannot publish to topic %s: it has rows %s. Publish to another topic, or delete this one to have every row sent again.",
          topic.name(),
          found.tableId().equals(tableId)
              ? "of commits that " + tables.out() + " no longer has"
              : "of other tables than those in " + tables.out());
    }
  }

  private void step(PublisherPosition from) throws IOException {
    // The record first, so that the files are at least as new.
    CommitRecord last = tables.record();
    long done = from.last().lastWholeCommit();
    // A file's name is much quicker to read than its statistics. Another tool's file was there at
    // the start.
    TableFiles recent =
        tables
            .files(Table.ENRICHED)
            .only(file -> DataFile.sequenceIn(file.path()).orElse(sequenceAtStart) > done);
    List<CommitSpan> spans =
        CommitSpan.ofChanges(recent, last).stream()
            .filter(span -> span.first() <= last.sequence())
            .toList();
    Corrections corrections = last.state().corrections();
    long to =
        CommitSpan.endOfStep(
            spans, done, corrections.limitOfStep(done, last.sequence()), sizes.stepRows);
    Step step =
        reader.read(recent.only(CommitSpan.filesBetween(spans, done, to)), last, from.last(), to);
    long rows = corrections.rowsAt(to, from.rows() + step.rows());
    if (to == last.sequence() && rows != last.state().rowsToFollow()) {
      throw new RefusedException(
          "Cannot publish to topic %s: it would have %,d rows, and enriched has %,d. Check the tables with verify. If they were rolled back, publish to another topic.",
          topic.name(), rows, last.state().rowsToFollow());
    }
    send(step.records(), from, last, RowPosition.endOf(to), rows);
  }

  private void send(
      Iterator<OutputRecord> records,
      PublisherPosition from,
      CommitRecord last,
      RowPosition end,
      long rowsAtEnd) {
    RowPosition sent = from.last();
    long rows = from.rows();
    long bytes = 0;
    boolean wasAlone = false;
    Stopwatch open = time.stopwatch();
    while (records.hasNext() && !isStopped()) {
      OutputRecord record = records.next();
      // Such a record goes alone, so that it holds back no earlier one, and a retry sends nothing
      // else.
      boolean goesAlone = topic.mayBeTooLarge(record);
      if (bytes > 0
          && (goesAlone || wasAlone || bytes * transactionDivisor >= sizes.transactionBytes)) {
        commit(sent, rows, last, open);
        bytes = 0;
      }
      topic.send(record);
      sent = record.row();
      rows++;
      bytes += record.size();
      wasAlone = goesAlone;
    }
    if (records.hasNext()) {
      commit(sent, rows, last, open);
    } else {
      commit(end, rowsAtEnd, last, open);
    }
  }

  private void commit(RowPosition sent, long rows, CommitRecord last, Stopwatch open) {
    PublisherPosition next =
        new PublisherPosition(tableId, last.lineage().idOf(sent.sequence()).epoch(), sent, rows);
    topic.commit(next);
    position = next;
    if (open.elapsed().compareTo(QUICK_TRANSACTION) < 0) {
      transactionDivisor = Math.max(1, transactionDivisor / 2);
    }
    open.reset().start();
    listener.published(next);
    recovered();
  }

  private void recovered() {
    backoff = MIN_BACKOFF;
    if (problem.isPresent()) {
      problem = Optional.empty();
      listener.publishingFailed(problem);
      listener.notice(format("Publishing to topic %s goes on.", topic.name()));
    }
  }

  private void report(Exception failure) {
    Optional<String> now =
        Optional.of(
            KioskoException.describe(failure, "Cannot publish to topic " + topic.name() + ": "));
    if (!closed && !now.equals(problem)) {
      LOG.warn("Rows were not published", failure);
      listener.publishingFailed(now);
      listener.notice("The stream goes on, but publishing falls behind. " + now.get());
    }
    problem = now;
  }
}
