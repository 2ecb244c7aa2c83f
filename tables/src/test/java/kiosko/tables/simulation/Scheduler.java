package kiosko.tables.simulation;

import static java.util.Comparator.comparing;

import java.time.Duration;
import java.time.Instant;
import java.util.PriorityQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;

/**
 * Runs threads one at a time, in the order of a simulated clock. A thread runs until it sleeps, and
 * the clock then jumps to the next one that is due, so a run takes no real waiting and always
 * interleaves the same way.
 */
final class Scheduler {
  private static final ExecutorService THREADS = Executors.newCachedThreadPool();

  private static final int MAX_WAKEUPS = 200_000;

  private record Wakeup(Instant at, long order, Runnable resume) {}

  private final PriorityQueue<Wakeup> due =
      new PriorityQueue<>(comparing(Wakeup::at).thenComparingLong(Wakeup::order));
  private final Semaphore finished = new Semaphore(0);
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private long wakeups;
  private Throwable failure;

  /** Unwinds a thread whose process has crashed, or whose run has failed. */
  static final class Killed extends Error {
    Killed() {
      super(null, null, false, false);
    }
  }

  Instant now() {
    return now;
  }

  /** Returns when that thread and all that it started have ended, and throws the first failure. */
  void run(Runnable first) {
    start(first);
    resumeNext();
    finished.acquireUninterruptibly();
    if (failure != null) {
      throw new AssertionError(failure.toString(), failure);
    }
  }

  void start(Runnable task) {
    due.add(new Wakeup(now, wakeups++, () -> THREADS.execute(() -> runToEnd(task))));
  }

  void sleep(Duration duration) {
    if (wakeups > MAX_WAKEUPS) {
      fail(new AssertionError("The run does not end"));
    }
    Semaphore turn = new Semaphore(0);
    due.add(new Wakeup(now.plus(duration), wakeups++, turn::release));
    resumeNext();
    turn.acquireUninterruptibly();
    if (failure != null) {
      throw new Killed();
    }
  }

  /** Ends the run, whatever the code under test would make of the exception. */
  void fail(Throwable cause) {
    failure = failure == null ? cause : failure;
    throw new Killed();
  }

  private void runToEnd(Runnable task) {
    try {
      task.run();
    } catch (Killed e) {
      // Its thread just ends.
    } catch (RuntimeException | Error e) {
      failure = failure == null ? e : failure;
    } finally {
      resumeNext();
    }
  }

  private void resumeNext() {
    Wakeup next = due.poll();
    if (next == null) {
      finished.release();
    } else {
      now = next.at();
      next.resume().run();
    }
  }
}
