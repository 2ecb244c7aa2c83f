package kiosko.job.source;

import java.time.Duration;
import kiosko.core.time.Time;

/**
 * When the source polls for new records. A fixed trigger would keep a transaction's records waiting
 * for half its interval; this polls often while records are coming, and seldom once they stop.
 */
final class PollPace {
  /** So that a busy topic gives ten commits, and files, a second, on average. */
  static final Duration BETWEEN_BATCHES = Duration.ofMillis(100);

  /**
   * How far it may run ahead of that rate. Without this, a batch that starts late makes the
   * following ones late too.
   */
  static final Duration BURST = Duration.ofMillis(300);

  static final Duration WHILE_BUSY = Duration.ofMillis(10);
  static final Duration WHILE_IDLE = Duration.ofMillis(100);
  static final Duration IDLE_AFTER = Duration.ofSeconds(1);

  private final Time time;
  private long lastPoll;
  private long lastPollWithRecords;
  private long nextPoll;
  private long nextBatchAtTheRate;

  PollPace(Time time) {
    this.time = time;
    this.nextPoll = time.nanos();
    this.lastPollWithRecords = nextPoll;
    this.nextBatchAtTheRate = nextPoll;
  }

  /** An interrupt ends the wait, and stays set. */
  void awaitNextPoll() {
    while (nextPoll - time.nanos() > 0 && !Thread.currentThread().isInterrupted()) {
      time.sleep(Duration.ofNanos(nextPoll - time.nanos()));
    }
    lastPoll = time.nanos();
    nextPoll =
        lastPoll
            + (lastPoll - lastPollWithRecords > IDLE_AFTER.toNanos() ? WHILE_IDLE : WHILE_BUSY)
                .toNanos();
  }

  /** The last poll has found records. */
  void found() {
    lastPollWithRecords = lastPoll;
    nextBatchAtTheRate =
        Math.max(nextBatchAtTheRate, lastPoll - BURST.toNanos()) + BETWEEN_BATCHES.toNanos();
    nextPoll = Math.max(lastPoll + WHILE_BUSY.toNanos(), nextBatchAtTheRate);
  }
}
