package kiosko.job.metrics;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import kiosko.core.time.Time;
import kiosko.tables.storage.JobWait;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the job's {@link JobWait} in the output folder, for {@code status} in another process. It
 * writes only when that has changed, and on a thread of its own.
 */
final class WaitPublisher implements JobObserver, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WaitPublisher.class);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration RETRY = Duration.ofSeconds(5);
  // The figures in a reason may change at every poll.
  private static final Duration REFRESH = Duration.ofMinutes(1);

  private final OutFolder out;
  private final WriterLock lock;
  private final Stopwatch sinceAttempt;
  private final Time.Repeating polls;
  private volatile Optional<JobWait> wanted = Optional.empty();
  private Optional<JobWait> stored = Optional.empty();
  // Not at first, since a job that was killed leaves its file behind.
  private boolean storedIsKnown;
  private boolean failing;

  WaitPublisher(OutFolder out, WriterLock lock, Time time) {
    this.out = out;
    this.lock = lock;
    this.sinceAttempt = time.stopwatch();
    this.polls = time.repeat("wait-publisher", POLL, this::publish);
  }

  @Override
  public void conditionChanged(JobCondition condition) {
    wanted = condition.waiting();
  }

  @Override
  public void close() {
    polls.close();
    wanted = Optional.empty();
    publish();
  }

  private synchronized void publish() {
    Optional<JobWait> wait = wanted;
    if (failing ? sinceAttempt.elapsed().compareTo(RETRY) < 0 : storedIsKnown && isUpToDate(wait)) {
      return;
    }
    try {
      lock.requireHeld();
      if (wait.isPresent()) {
        wait.get().write(out);
      } else {
        JobWait.delete(out);
      }
      stored = wait;
      storedIsKnown = true;
      failing = false;
    } catch (IOException | RuntimeException e) {
      LOG.warn("What the job waits for was not stored, so status cannot show it: {}", e.toString());
      failing = true;
    }
    sinceAttempt.reset().start();
  }

  private boolean isUpToDate(Optional<JobWait> wait) {
    return wait.equals(stored)
        || (wait.isPresent()
            && stored.filter(wait.get()::continues).isPresent()
            && sinceAttempt.elapsed().compareTo(REFRESH) < 0);
  }
}
