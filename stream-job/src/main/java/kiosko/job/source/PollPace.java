package kiosko.job.source;

import java.time.Duration;
import kiosko.core.time.Time;

/**
 * When the source looks for new records. A fixed trigger would keep a transaction's records waiting
 * for half its interval; this looks often while records are coming, and seldom once they stop.
 */
final class PollPace {
  /** So that a busy topic gives no more than ten commits, and files, a second. */
  static final Duration BETWEEN_BATCHES = Duration.ofMillis(100);

  static final Duration WHILE_BUSY = Duration.ofMillis(10);
  static final Duration WHILE_IDLE = Duration.ofMillis(100);
  static final Duration IDLE_AFTER = Duration.ofSeconds(1);

  private final Time time;
  private long lastLook;
  private long lastFind;
  private long nextLook;

  PollPace(Time time) {
    this.time = time;
    this.nextLook = time.nanos();
    this.lastFind = nextLook;
  }

  /** An interrupt ends the wait, and stays set. */
  void awaitNextLook() {
    while (nextLook - time.nanos() > 0 && !Thread.currentThread().isInterrupted()) {
      time.sleep(Duration.ofNanos(nextLook - time.nanos()));
    }
    lastLook = time.nanos();
    nextLook =
        lastLook + (lastLook - lastFind > IDLE_AFTER.toNanos() ? WHILE_IDLE : WHILE_BUSY).toNanos();
  }

  /** The last look has found records. */
  void found() {
    lastFind = lastLook;
    nextLook = lastLook + BETWEEN_BATCHES.toNanos();
  }
}
