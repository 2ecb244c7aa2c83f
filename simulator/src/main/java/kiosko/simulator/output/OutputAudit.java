package kiosko.simulator.output;

import static kiosko.core.failure.Setting.JOB_OUTPUT;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.reference.PipelineSql;

/** Audits an external job's output against its input topic, by the orders' ids and values. */
public final class OutputAudit implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration COUNT_INTERVAL = Duration.ofSeconds(5);
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(5);

  /**
   * How long a job that seems to have finished must still be silent: if its offsets show that, and
   * if they cannot be seen.
   */
  private static final Duration QUIET_AFTER_COMMIT = Duration.ofSeconds(1);

  private static final Duration QUIET_IF_COMPLETE = Duration.ofSeconds(10);

  /**
   * How long to wait.
   *
   * @param quiet an output that has not grown for this long has settled
   * @param maxWait one that grows for longer than this is inconclusive
   */
  public record SettleTimeouts(Duration quiet, Duration maxWait) {
    /** Its quiet time is twice a consumer group's session timeout. */
    public static final SettleTimeouts DEFAULT =
        new SettleTimeouts(Duration.ofSeconds(90), Duration.ofMinutes(10));
  }

  private final TopicAdmin admin;
  private final String topic;
  private final ExpectedRows model;
  private final OutputFields fields;
  private final JobOutput output;
  private final Set<Allowance> allowed;
  private final SettleTimeouts timeouts;
  private final StopSignal stop;
  private final Time time;

  public OutputAudit(
      TopicAdmin admin,
      String topic,
      PipelineFile pipeline,
      PipelineSql sql,
      OutputSpec spec,
      SettleTimeouts timeouts,
      StopSignal stop,
      Time time) {
    if (spec.kind() == OutputSpec.Kind.TOPIC && spec.target().equals(topic)) {
      throw new RefusedException(
          "%s is the job's input. Give its output as %s.", topic, JOB_OUTPUT);
    }

    this.admin = admin;
    this.topic = topic;
    this.model = new ExpectedRows(pipeline, sql, admin.connection(), topic);
    this.fields = new OutputFields(spec, model);
    this.output = JobOutput.open(spec, pipeline.pipeline(), fields.key, admin);
    this.allowed = spec.allowed();
    this.timeouts = timeouts;
    this.stop = stop;
    this.time = time;
  }

  public JobOutput output() {
    return output;
  }

  /** Why the rows so far cannot be matched with the input, if they cannot. */
  public Optional<String> misreading() {
    try (IdCount count = count(Expectation.NOTHING)) {
      return count.misreading();
    }
  }

  /** For a job that may never stop: audits the orders sent so far, once all are in the output. */
  public OutputVerdict ofOrdersSoFar(Consumer<String> progress) {
    Expectation expected = new Expectation(admin.require(topic).end(), false, RunHistory.NONE);
    SettleWatcher watcher = new SettleWatcher(output, timeouts, time);
    for (boolean isFirst = true; ; isFirst = false) {
      boolean wasOver = watcher.isWaitOver();
      long rows = output.rowsSeen();
      long started = time.nanos();
      try (IdCount count = count(expected)) {
        if (count.isComplete() || count.misreading().isPresent()) {
          return OutputEvaluator.verdict(count, allowed, Optional.empty());
        }
        if (wasOver && watcher.isWaitOver()) {
          return OutputEvaluator.verdict(count, allowed, watcher.whyUnsettled());
        }
      }
      if (isFirst) {
        progress.accept(
            format(
                "Some orders are not in the output. Waiting for them, or for %d s without a new row.",
                timeouts.quiet().toSeconds()));
      }
      // Counting reads both sides whole, so it gets at most half of the time.
      long next = time.nanos() + Math.max(time.nanos() - started, COUNT_INTERVAL.toNanos());
      while (!watcher.isWaitOver() && (output.rowsSeen() == rows || time.nanos() - next < 0)) {
        pause();
      }
    }
  }

  /**
   * For an input that has ended: waits until the job is seen to have finished, or else for the
   * output to settle, since a complete one may yet be doubled. {@code failure} says why the job
   * will never finish, and ends the wait.
   */
  public OutputVerdict onceSettled(RunHistory history, Supplier<Optional<String>> failure) {
    SettleWatcher watcher = new SettleWatcher(output, timeouts, time);
    Supplier<Object> state = () -> List.of(output.rowsSeen(), history.committed().get());
    Object counted = List.of();
    while (true) {
      Duration quiet =
          history.committed().get().isPresent() ? QUIET_AFTER_COMMIT : QUIET_IF_COMPLETE;
      while (failure.get().isEmpty()
          && !watcher.isWaitOver()
          && (watcher.quietFor().compareTo(quiet) < 0 || state.get().equals(counted))) {
        pause();
      }
      counted = state.get();
      try (IdCount count = count(new Expectation(admin.require(topic).end(), true, history))) {
        Optional<String> failed = failure.get();
        if (failed.isPresent() || watcher.isWaitOver()) {
          return OutputEvaluator.verdict(count, allowed, failed.or(watcher::whyUnsettled));
        }
        if (watcher.quietFor().compareTo(quiet) >= 0 && hasFinished(count, history)) {
          return OutputEvaluator.verdict(count, allowed, Optional.empty());
        }
      }
    }
  }

  /**
   * An order that is absent though later ones are written, and its offset is committed, will not
   * come any more.
   */
  private boolean hasFinished(IdCount count, RunHistory history) {
    return !output.isHeldBack()
        && history
            .committed()
            .get()
            .map(
                offsets ->
                    (count.isReadBy(offsets) || count.endsAt(offsets)) && count.hasLastOrders())
            .orElseGet(count::isComplete);
  }

  @Override
  public void close() {
    output.close();
  }

  private IdCount count(Expectation expected) {
    // The output first, so that the input holds all that the output was made from.
    JobOutput.Pinned pinned = output.pin();
    TopicState input = admin.require(topic);
    // A job that reads uncommitted records may be a moment ahead of their commit.
    Offsets end = input.end();
    Stopwatch waited = time.stopwatch();
    while (!input.stable().reaches(end) && waited.elapsed().compareTo(COMMIT_TIMEOUT) < 0) {
      time.sleep(POLL.dividedBy(2));
      input = admin.require(topic);
    }
    return new IdCount(admin, model, fields, expected, pinned, input);
  }

  private void pause() {
    time.sleep(POLL);
    if (stop.isRaised() || Thread.currentThread().isInterrupted()) {
      throw new RunFailedException("Stopped before the verdict.");
    }
  }
}
