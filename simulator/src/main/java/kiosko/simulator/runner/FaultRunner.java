package kiosko.simulator.runner;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import kiosko.core.time.Background;
import org.jspecify.annotations.Nullable;

/**
 * Sends orders to a job, injects a scenario's faults while they flow, and has the output checked.
 * {@link FaultInjector} says what each fault does.
 *
 * <p>By default all orders flow from the start, whatever the job does. A job with a {@link
 * WriteTimeout} may take a minute to start or to recover, and the orders would be gone before the
 * next fault. So they only trickle until it writes. Then one share of them flows at the full rate,
 * and one fault fires among them.
 */
public final class FaultRunner {
  private final Workload workload;
  private final JobUnderTest<?> job;
  private final Supervisor supervisor;
  private final Timeline timeline;
  private final FaultInjector injector;
  private @Nullable Duration startTime;

  private FaultRunner(Workload workload, JobUnderTest<?> job) {
    this.workload = workload;
    this.job = job;
    this.supervisor = new Supervisor(workload, job);
    this.timeline = new Timeline(workload, job, supervisor);
    this.injector = new FaultInjector(workload, job, supervisor);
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
    long orders = workload.scenario.orders();
    workload.startProducer(job.writeTimeout().isPresent() ? 0 : orders);
    for (PlannedFault planned : workload.scenario.faults()) {
      releaseOrders(planned.deadline());
      // A fault before the job's first write, or during a recovery, would find little to break.
      timeline.watchUntil(
          () ->
              timeline.ordersSent()
                  >= Math.min(
                      orders, timeline.isJobAtWork() ? planned.notBefore() : planned.deadline()));
      if (timeline.ordersSent() >= orders || !inject(planned)) {
        if (job.writeTimeout().isPresent()) {
          throw new RunHalted(planned.fault().neverFiredReason());
        }
        break;
      }
      timeline.finishPlanned();
      for (int tries = 1; tries < job.triesOf(planned.fault()); tries++) {
        awaitJobAtWork();
        if (!workload.isSending() || !inject(planned)) {
          break;
        }
      }
    }
    releaseOrders(orders);
    timeline.watchUntil(timeline::isDrained);
  }

  private void releaseOrders(long limit) {
    if (job.writeTimeout().isPresent()) {
      awaitJobAtWork();
      workload.release(limit);
    }
  }

  private void awaitJobAtWork() {
    timeline.awaitJobAtWork(job.writeTimeout().orElseThrow());
    startTime = requireNonNullElse(startTime, timeline.elapsed());
  }

  /** False if the fault needs orders in flight, and the producer had finished. */
  private boolean inject(PlannedFault planned) throws IOException {
    try (Moment moment = job.awaitMomentFor(planned, timeline)) {
      Duration firedAt = timeline.elapsed();
      supervisor.expect(planned.fault());
      // An aimed kill must not wait for this answer, and a killed broker could not give it.
      Background<Long> sent = new Background<>("position", workload::ordersSent);
      if (!planned.fault().restartsJob()) {
        sent.await();
      }
      Injection injection =
          injector.inject(planned, moment, requireNonNullElse(startTime, Duration.ZERO));
      if (injection != null) {
        FaultEvent event =
            new FaultEvent(
                planned.fault(),
                injection.what(),
                injection.window(),
                firedAt,
                sent.get(),
                null,
                null);
        timeline.add(event, injection.isRecovered());
        workload.context.progress().accept(event.announcement());
      }
      return injection != null;
    }
  }
}
