package kiosko.job.metrics;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.tables.storage.JobWait;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the job's {@link JobWait} under {@code --out}, for {@code status} in another process. It
 * writes only when that has changed, and the job never waits for it.
 */
public final class WaitPublisher implements JobObserver, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WaitPublisher.class);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration RETRY = Duration.ofSeconds(5);

  // The figures in a reason may change at every poll.
  private static final Duration REFRESH = Duration.ofMinutes(1);

  private final OutFolder out;
  private final WriterLock lock;
  private final StopSignal closed = new StopSignal();
  private final Stopwatch sinceWrite = Stopwatch.createStarted();
  private final Background<?> writer;
  private volatile Optional<JobWait> wanted = Optional.empty();
  private Optional<JobWait> stored = Optional.empty();
  // Not at first, since a job that was killed leaves its file behind.
  private boolean storedIsKnown;

  public WaitPublisher(OutFolder out, WriterLock lock) {
    this.out = out;
    this.lock = lock;
    this.writer = new Background<>("wait-publisher", this::publishUntilClosed);
  }

  @Override
  public void conditionChanged(JobCondition condition) {
    wanted = condition.waiting();
  }

  @Override
  public void close() {
    closed.raise();
    writer.await();
  }

  private boolean publishUntilClosed() {
    boolean works = true;
    for (closed.pause(POLL); !closed.isRaised(); closed.pause(works ? POLL : RETRY)) {
      works = publish(wanted);
    }
    return works && publish(Optional.empty());
  }

  private boolean publish(Optional<JobWait> wait) {
    if (storedIsKnown && (wait.equals(stored) || canWaitForRefresh(wait))) {
      return true;
    }
    storedIsKnown = false;
    try {
      lock.requireHeld();
      if (wait.isPresent()) {
        wait.get().write(out);
      } else {
        JobWait.delete(out);
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("What the job waits for was not stored, so status cannot show it: {}", e.toString());
      return false;
    }
    stored = wait;
    storedIsKnown = true;
    sinceWrite.reset().start();
    return true;
  }

  private boolean canWaitForRefresh(Optional<JobWait> wait) {
    return wait.isPresent()
        && stored.filter(wait.get()::continues).isPresent()
        && sinceWrite.elapsed().compareTo(REFRESH) < 0;
  }
}
