package kiosko.simulator.runner;

import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.core.kafka.Offsets;
import kiosko.simulator.verdict.Verdict;

/** Watches a run, and records its progress, its faults and the recovery from each. */
public final class Timeline {
  private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(300);
  private static final Duration STALL_TIMEOUT = Duration.ofMinutes(3);

  private final Workload workload;
  private final JobUnderTest<?> job;
  private final Supervisor supervisor;
  private final Stopwatch clock;
  private final List<Outcome.Sample> samples = new ArrayList<>();
  private final List<FaultEvent> fired = new ArrayList<>();

  /** The faults not yet recovered from, by their index in {@link #fired}. */
  private final Map<Integer, Predicate<JobProgress>> recovering = new HashMap<>();

  private JobProgress progress = JobProgress.NONE;
  private long ordersSent;
  private int plannedFired;
  private Duration lastMoved = Duration.ZERO;

  Timeline(Workload workload, JobUnderTest<?> job, Supervisor supervisor) {
    this.supervisor = supervisor;
    this.workload = workload;
    this.job = job;
    this.clock = workload.context.time().stopwatch();
  }

  Duration elapsed() {
    return clock.elapsed();
  }

  /** The faults that fired, and then the planned ones that did not. */
  public List<FaultEvent> events() {
    Stream<PlannedFault> rest = workload.scenario.faults().stream().skip(plannedFired);
    return Stream.concat(fired.stream(), rest.map(FaultEvent::neverFired)).toList();
  }

  /** The run lasted until its last sample. */
  public Outcome outcome(Verdict verdict, List<String> problems) {
    Duration took = samples.isEmpty() ? Duration.ZERO : samples.get(samples.size() - 1).at();
    return new Outcome(took, events(), samples, verdict, problems);
  }

  public void addSample(long rows) {
    long before = ordersSent;
    ordersSent = workload.ordersSent();
    lastMoved = ordersSent == before ? lastMoved : elapsed();
    samples.add(new Outcome.Sample(elapsed(), ordersSent, rows));
  }

  /** Polls until the condition holds. Halts the run if a process fails, or all stands still. */
  void watchUntil(BooleanSupplier condition) {
    lastMoved = elapsed();
    Duration nextSample = Duration.ZERO;
    while (true) {
      pollJob();
      if (elapsed().compareTo(nextSample) >= 0) {
        nextSample = elapsed().plus(SAMPLE_INTERVAL);
        requireHealthy();
        addSample(progress.rows());
      }
      if (condition.getAsBoolean()) {
        requireHealthy();
        return;
      }
      workload.context.sleep(job.pollInterval());
    }
  }

  void awaitJobAtWork(WriteTimeout timeout) {
    Stopwatch silence = workload.context.time().stopwatch();
    Fault last = fired.isEmpty() ? null : fired.get(fired.size() - 1).fault();
    watchUntil(() -> isJobAtWork() || silence.elapsed().compareTo(timeout.length()) > 0);
    if (!isJobAtWork()) {
      timeout.enforce(silence.elapsed(), progress.rows(), last);
    }
  }

  void add(FaultEvent event, Predicate<JobProgress> isRecovered) {
    recovering.put(fired.size(), isRecovered);
    fired.add(event);
  }

  /** The next of the planned faults has fired, once or more. */
  void finishPlanned() {
    plannedFired++;
  }

  /** Present if a process has failed. */
  public Optional<String> failure() {
    return workload.failure().or(supervisor::failure);
  }

  /** As of the last sample. */
  long ordersSent() {
    return ordersSent;
  }

  /** Whether the job has begun, and every fault so far has been recovered from. */
  boolean isJobAtWork() {
    return recovering.isEmpty() && progress.isPast(JobProgress.NONE);
  }

  /** Whether all is sent and recovered from and, as far as can be seen, read. */
  boolean isDrained() {
    Offsets consumed = progress.consumed();
    return !workload.isSending()
        && recovering.isEmpty()
        && (consumed == null || consumed.reaches(workload.admin().endOffsets(workload.topic())));
  }

  private void pollJob() {
    JobProgress before = progress;
    progress = job.progress();
    lastMoved = progress.equals(before) ? lastMoved : elapsed();
    recovering.values().removeIf(isRecovered -> isRecovered.test(progress));
    for (int i = 0; i < fired.size(); i++) {
      if (fired.get(i).recovery() == null && !recovering.containsKey(i)) {
        fired.set(
            i, fired.get(i).recoveredAt(elapsed(), workload.admin().endOffsets(workload.topic())));
      }
    }
  }

  private void requireHealthy() {
    RunHalted.throwIfPresent(failure());
    Duration allowed =
        STALL_TIMEOUT.plus(job.writeTimeout().map(WriteTimeout::length).orElse(Duration.ZERO));
    if (elapsed().minus(lastMoved).compareTo(allowed) > 0) {
      throw new RunHalted(format("Nothing moved for %d minutes.", allowed.toMinutes()));
    }
  }
}
