package kiosko.simulator.output;

import static kiosko.core.text.Text.format;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.StopSignal;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.tables.snapshot.DimensionSnapshot;

/** Audits the output of someone else's job against its input topic, by the orders' ids. */
public final class OutputAudit implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration COUNT_INTERVAL = Duration.ofSeconds(5);

  /**
   * How long to wait.
   *
   * @param quiet an output that has not grown for this long has settled
   * @param longest one that grows for longer than this gives no verdict
   */
  public record SettleTimeouts(Duration quiet, Duration longest) {}

  private final TopicAdmin admin;
  private final String topic;
  private final ReferenceModel rules;
  private final JobOutput output;
  private final Set<Allowance> allowed;
  private final SettleTimeouts patience;
  private final StopSignal stop;

  public OutputAudit(
      TopicAdmin admin,
      String topic,
      PipelineFile pipeline,
      OutputSpec spec,
      SettleTimeouts patience,
      StopSignal stop) {
    if (spec.kind() == OutputSpec.Kind.TOPIC && spec.target().equals(topic)) {
      throw new RefusedException("%s is the job's input. Give its output as --job-output.", topic);
    }
    this.admin = admin;
    this.topic = topic;
    this.rules = new ReferenceModel(DimensionSnapshot.load(pipeline), admin.connection(), topic);
    this.output = JobOutput.open(spec, pipeline.pipeline(), admin);
    this.allowed = spec.allowed();
    this.patience = patience;
    this.stop = stop;
  }

  public JobOutput output() {
    return output;
  }

  /** Why the rows so far cannot be matched with the input, if they cannot. */
  public Optional<String> misreading() {
    return count(Expectation.NOTHING).misreading();
  }

  /**
   * For a job that may never stop: judges the orders sent so far, as soon as all of them are in the
   * output.
   */
  public OutputVerdict ofOrdersSoFar(Consumer<String> progress) {
    Expectation expected = new Expectation(Offsets.NONE, admin.require(topic).end(), false);
    SettleWatcher settling = new SettleWatcher(output, patience);
    boolean said = false;
    while (true) {
      boolean isLastLook = settling.isOver();
      long rows = output.rowsSeen();
      long started = System.nanoTime();
      IdCount count = count(expected);
      if (count.isComplete() || count.misreading().isPresent()) {
        return OutputEvaluator.verdict(count, allowed, Optional.empty());
      }
      if (isLastLook && settling.isOver()) {
        return OutputEvaluator.verdict(count, allowed, settling.doubt());
      }
      if (!said) {
        progress.accept(
            format(
                "Some orders are not in the output. Waiting for them, or for %d s without a new row.",
                patience.quiet().toSeconds()));
        said = true;
      }
      long next =
          System.nanoTime() + Math.max(System.nanoTime() - started, COUNT_INTERVAL.toNanos());
      while (!settling.isOver() && (output.rowsSeen() == rows || System.nanoTime() - next < 0)) {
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
    SettleWatcher settling = new SettleWatcher(output, patience);
    while (true) {
      while (failure.get().isEmpty() && !settling.isOver()) {
        pause();
      }
      IdCount count = count(new Expectation(from, admin.require(topic).end(), true));
      Optional<String> failed = failure.get();
      if (failed.isPresent() || settling.isOver()) {
        return OutputEvaluator.verdict(count, allowed, failed.or(settling::doubt));
      }
    }
  }

  @Override
  public void close() {
    output.close();
  }

  private IdCount count(Expectation expected) {
    return new IdCount(admin, topic, expected, rules, output);
  }

  private void pause() {
    stop.pause(POLL);
    if (stop.isRaised()) {
      throw new RunFailedException("Stopped before the verdict.");
    }
  }
}
