package kiosko.producer.send;

import java.time.Duration;
import java.util.function.Consumer;
import kiosko.core.time.StopSignal;

/**
 * Fills one transaction after another with orders, as the schedule makes them due.
 *
 * @param sentBefore the run's orders that earlier processes sent
 */
record SendLoop(RecordSource source, Schedule schedule, StopSignal stop, long sentBefore) {
  private static final int ORDERS_BETWEEN_CLOCK_READS = 256;
  private static final Duration TICK = Duration.ofMillis(2);

  /** {@code commit} ends each transaction, and is given the progress that it makes. */
  void run(Transactions transactions, long from, Consumer<SendProgress> commit) {
    long sent = from;
    boolean over = false;
    while (hasMore(sent) && !over) {
      long committed = sent;
      Duration deadline = schedule.elapsed().plus(schedule.transactionLength());
      transactions.begin();
      long due;
      do {
        over = schedule.isOver();
        due = schedule.due();
        long batch = Math.min(source.size() - sent, schedule.allowance(sent - sentBefore));
        for (long i = Math.min(batch, ORDERS_BETWEEN_CLOCK_READS); i > 0; i--, sent++) {
          source.emitNext(transactions);
        }
        if (batch <= ORDERS_BETWEEN_CLOCK_READS && sent < source.size()) {
          stop.pause(TICK);
        }
      } while (hasMore(sent)
          && !over
          && (sent == committed || schedule.elapsed().compareTo(deadline) < 0));
      long expected = schedule.hasRate() ? due : sent - sentBefore;
      commit.accept(
          new SendProgress(sent, sentBefore, source.size(), schedule.elapsed(), expected));
    }
  }

  private boolean hasMore(long sent) {
    return sent < source.size() && !stop.isRaised();
  }
}
