package kiosko.simulator.output;

import static kiosko.core.failure.Setting.JOB_OUTPUT;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.time.Duration;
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
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.reference.ValueForm;

/** Audits an external job's output against its input topic, by the orders' ids. */
public final class OutputAudit implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration COUNT_INTERVAL = Duration.ofSeconds(5);
  private static final Duration COMMIT_TIMEOUT = Duration.ofSeconds(5);

  /**
   * How long to wait.
   *
   * @param quiet an output that has not grown for this long has settled
   * @param maxWait one that grows for longer than this is inconclusive
   */
  public record SettleTimeouts(Duration quiet, Duration maxWait) {}

  private final TopicAdmin admin;
  private final String topic;
  private final ReferenceModel model;
  private final JobOutput output;
  private final Set<Allowance> allowed;
  private final SettleTimeouts timeouts;
  private final StopSignal stop;
  private final Time time;

  public OutputAudit(
      TopicAdmin admin,
      String topic,
      PipelineFile pipeline,
      OutputSpec spec,
      SettleTimeouts timeouts,
      StopSignal stop,
      Time time) {
    if (spec.kind() == OutputSpec.Kind.TOPIC && spec.target().equals(topic)) {
      throw new RefusedException(
          "%s is the job's input. Give its output as %s.", topic, JOB_OUTPUT);
    }
    if (pipeline.pipeline().hasItems()
        || pipeline.pipeline().hasVersions()
        || pipeline.pipeline().shape().filters()) {
      throw new RefusedException(
          "%s expects one row for each order, so it takes no pipeline with items, version, deleted, where or envelope.",
          JOB_OUTPUT);
    }
    LoadedPipeline loaded = LoadedPipeline.load(pipeline);
    this.admin = admin;
    this.topic = topic;
    this.model = new ReferenceModel(loaded, admin.connection(), topic, ValueForm.JAVA);
    this.output = JobOutput.open(spec, pipeline.pipeline(), admin);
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
    Expectation expected = new Expectation(Offsets.NONE, admin.require(topic).end(), false);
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
   * For an input that has ended: waits for the output to settle, since a complete one may yet be
   * doubled. {@code failure} says why the job will never finish, and ends the wait. Absent orders
   * before {@code from}, at the start of their partition, count as skipped.
   */
  public OutputVerdict onceSettled(Offsets from, Supplier<Optional<String>> failure) {
    SettleWatcher watcher = new SettleWatcher(output, timeouts, time);
    while (true) {
      while (failure.get().isEmpty() && !watcher.isWaitOver()) {
        pause();
      }
      try (IdCount count = count(new Expectation(from, admin.require(topic).end(), true))) {
        Optional<String> failed = failure.get();
        if (failed.isPresent() || watcher.isWaitOver()) {
          return OutputEvaluator.verdict(count, allowed, failed.or(watcher::whyUnsettled));
        }
      }
    }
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
    return new IdCount(admin, model, expected, pinned, input);
  }

  private void pause() {
    time.sleep(POLL);
    if (stop.isRaised() || Thread.currentThread().isInterrupted()) {
      throw new RunFailedException("Stopped before the verdict.");
    }
  }
}
