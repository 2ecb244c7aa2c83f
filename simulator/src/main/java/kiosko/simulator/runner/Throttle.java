package kiosko.simulator.runner;

import java.util.Optional;

/**
 * Decides when orders flow. By default they all do, from the start, whatever the job does.
 *
 * <p>A job with a {@link WriteTimeout} may take a minute to start or to recover, and the orders
 * would be gone before the next fault. So they only trickle until it writes. Then one share of them
 * flows at the full rate, and one fault fires among them.
 */
final class Throttle {
  // Limits on the orders sent, in shares beyond those of the faults that have fired.
  private static final double TRICKLE_LIMIT = 0.8;
  private static final double FULL_RATE_LIMIT = 1.5;
  private static final double RESERVE_LIMIT = 1.65;

  private final Workload workload;
  private final Timeline timeline;
  private final Optional<WriteTimeout> timeout;
  private final long orders;
  private final double share;
  private boolean allReleased;

  Throttle(Workload workload, JobUnderTest<?> job, Timeline timeline) {
    this.workload = workload;
    this.timeline = timeline;
    this.timeout = job.writeTimeout();
    this.orders = workload.scenario.orders();
    this.share = orders / (workload.scenario.faults().size() + 1.0);
  }

  /** Returns the number of orders after which the fault is due. */
  long releaseOrdersFor(PlannedFault planned) {
    if (timeout.isEmpty()) {
      releaseAllOrders();
      return planned.notBefore();
    }
    trickleUntilJobWrites(timeout.get());
    long sent = workload.ordersSent();
    workload.send(limit(FULL_RATE_LIMIT), limit(RESERVE_LIMIT));
    return Math.max(planned.notBefore(), sent + (long) (share / 10));
  }

  void releaseAllOrders() {
    if (!allReleased) {
      timeout.ifPresent(this::trickleUntilJobWrites);
      workload.send(orders, 0);
      allReleased = true;
    }
  }

  private void trickleUntilJobWrites(WriteTimeout allowed) {
    timeline.watchUntil(() -> !workload.isSendingAtFullRate());
    if (!timeline.isJobAtWork()) {
      workload.trickle(limit(TRICKLE_LIMIT));
      timeline.awaitJobAtWork(allowed);
    }
    workload.stopProducer();
  }

  private long limit(double shares) {
    return (long) (share * (timeline.faultsFired() + shares));
  }
}
