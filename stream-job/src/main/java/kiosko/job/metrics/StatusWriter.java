package kiosko.job.metrics;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiPredicate;
import kiosko.core.time.Time;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.StatusFile;
import kiosko.tables.storage.WriterLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one {@link StatusFile} up to date, for {@code status} in another process. It writes only
 * when that has changed, and on a thread of its own.
 */
final class StatusWriter<T> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StatusWriter.class);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration RETRY = Duration.ofSeconds(5);
  // The figures in a reason may change at every poll.
  private static final Duration REFRESH = Duration.ofMinutes(1);

  private final StatusFile<T> file;
  private final BiPredicate<T, T> continues;
  private final OutFolder out;
  private final WriterLock lock;
  private final Stopwatch sinceAttempt;
  private final Time.Repeating polls;
  private volatile Optional<T> wanted = Optional.empty();
  private Optional<T> stored = Optional.empty();
  // False at first, since a job that was killed leaves its file behind.
  private boolean storedIsKnown;
  private boolean failing;

  /** {@code continues} says whether two values differ only in their figures. */
  StatusWriter(
      StatusFile<T> file, BiPredicate<T, T> continues, OutFolder out, WriterLock lock, Time time) {
    this.file = file;
    this.continues = continues;
    this.out = out;
    this.lock = lock;
    this.sinceAttempt = time.stopwatch();
    this.polls = time.repeat("status-writer", POLL, this::store);
  }

  void set(Optional<T> value) {
    wanted = value;
  }

  @Override
  public void close() {
    polls.close();
    wanted = Optional.empty();
    store();
  }

  private synchronized void store() {
    Optional<T> value = wanted;
    if (failing
        ? sinceAttempt.elapsed().compareTo(RETRY) < 0
        : storedIsKnown && isUpToDate(value)) {
      return;
    }
    try {
      lock.requireHeld();
      file.write(out, value);
      stored = value;
      storedIsKnown = true;
      failing = false;
    } catch (IOException | RuntimeException e) {
      LOG.warn(
          "The file {} was not stored, so status cannot show it: {}", file.name(), e.toString());
      failing = true;
    }
    sinceAttempt.reset().start();
  }

  private boolean isUpToDate(Optional<T> value) {
    return value.equals(stored)
        || (value.isPresent()
            && stored.filter(old -> continues.test(value.get(), old)).isPresent()
            && sinceAttempt.elapsed().compareTo(REFRESH) < 0);
  }
}
