package kiosko.simulator.runner;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import kiosko.core.time.Background;

/**
 * Sends orders to a job, injects a scenario's faults while they flow, and has the output checked.
 * {@link FaultInjector} says what each fault does, and {@link Throttle} when orders wait for the
 * job.
 */
public final class FaultRunner {
  private final Workload workload;
  private final JobUnderTest<?> job;
  private final Timeline timeline;
  private final Throttle throttle;
  private final FaultInjector injector;

  private FaultRunner(Workload workload, JobUnderTest<?> job) {
    this.workload = workload;
    this.job = job;
    this.timeline = new Timeline(workload, job);
    this.throttle = new Throttle(workload, job, timeline);
    this.injector = new FaultInjector(workload, job);
  }

  /** The caller closes the job and the workload. */
  public static <R> R run(Workload workload, JobUnderTest<R> job) throws IOException {
    job.start();
    FaultRunner runner = new FaultRunner(workload, job);
    Optional<String> halt = Optional.empty();
    try {
      runner.injectAllFaults();
    } catch (RunHalted halted) {
      halt = Optional.of(requireNonNull(halted.getMessage()));
    }
    workload.stopProducer();
    return job.check(runner.timeline, halt);
  }

  private void injectAllFaults() throws IOException {
    for (PlannedFault planned : workload.scenario.faults()) {
      long due = throttle.releaseOrdersFor(planned);
      // A fault before the job's first write, or during a recovery, would find little to break.
      timeline.watchUntil(
          () ->
              ordersHaveEnded()
                  || timeline.ordersSent() >= (timeline.isJobAtWork() ? due : planned.deadline()));
      if (ordersHaveEnded() || !inject(planned)) {
        if (!workload.awaitTrickle()) {
          break;
        }
        if (!inject(planned)) {
          throw new RunHalted(planned.fault().neverFiredReason());
        }
      }
    }
    throttle.releaseAllOrders();
    timeline.watchUntil(timeline::isDrained);
  }

  private boolean ordersHaveEnded() {
    return timeline.ordersSent() >= workload.scenario.orders();
  }

  /** False if the fault needs orders in flight, and the producer had finished. */
  private boolean inject(PlannedFault planned) throws IOException {
    Fault fault = planned.fault();
    String moment = job.awaitMomentFor(planned);
    Duration firedAt = timeline.elapsed();
    // An aimed kill must not wait for this answer, and a killed broker could not give it.
    Background<Long> sent = new Background<>("position", workload::ordersSent);
    if (!fault.hitsJob()) {
      sent.await();
    }
    FaultInjector.Injection injection = injector.inject(planned, moment);
    if (injection != null) {
      FaultEvent event = new FaultEvent(fault, injection.what(), firedAt, sent.get(), null);
      timeline.add(event, injection.isRecovered());
      workload.context.progress().accept(event.announcement());
    }
    return injection != null;
  }
}
