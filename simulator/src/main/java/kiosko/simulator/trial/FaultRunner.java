package kiosko.simulator.trial;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.core.failure.RunFailedException;
import kiosko.core.file.Folders;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.producer.generate.DataSet;
import kiosko.producer.send.SendSettings;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.fault.Fault;
import kiosko.simulator.fault.FaultEvent;
import kiosko.simulator.fault.Outcome;
import kiosko.simulator.fault.PlannedFault;
import kiosko.simulator.fault.Workload;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.process.ExternalJob;

/**
 * Feeds someone else's job, crashes it, and audits its output.
 *
 * <p>Such a job may take a minute to start or to recover, so the orders wait for it. Until it
 * writes, they trickle. Then one share of them flows at the full rate, and one fault strikes among
 * them.
 */
public final class FaultRunner {
  private static final Duration POLL = Duration.ofMillis(30);
  private static final Duration CHECK = Duration.ofMillis(300);
  private static final Duration SILENCE_OF_THE_DEAD = Duration.ofSeconds(3);
  private static final int TRICKLE_RATE = 20;

  /** The run cannot go on, which is the job's result and no error. */
  private static final class Halt extends Exception {
    Halt(String reason) {
      super(reason);
    }
  }

  private final TrialSettings settings;
  private final Workload workload;
  private final ExternalJob job;
  private final OutputAudit audit;
  private final WriteWatcher writes;
  private final Path state;
  private final Consumer<String> progress;
  private final StopSignal stop;
  private final Stopwatch clock = Stopwatch.createStarted();
  private final Stopwatch sinceCheck = Stopwatch.createStarted();
  private final List<FaultEvent> events = new ArrayList<>();
  private final List<Outcome.Sample> samples = new ArrayList<>();
  private final double share;
  private Offsets firstWrite = Offsets.NONE;
  private boolean trickling;
  private boolean atWork;
  private int kills;

  private FaultRunner(
      TrialSettings settings,
      Workload workload,
      ExternalJob job,
      OutputAudit audit,
      Path state,
      Consumer<String> progress,
      StopSignal stop) {
    this.settings = settings;
    this.workload = workload;
    this.job = job;
    this.audit = audit;
    this.writes = new WriteWatcher(audit.output(), stop);
    this.state = state;
    this.share = settings.run().orders() / (settings.run().faults().size() + 1.0);
    this.progress = progress;
    this.stop = stop;
  }

  /** {@code folder} must be empty. */
  public static TrialOutcome run(
      TrialSettings settings,
      DataSet dataSet,
      Path folder,
      Consumer<String> progress,
      StopSignal stop)
      throws IOException {
    Path log = Files.createFile(folder.resolve("job.log"));
    Path state = Files.createDirectory(folder.resolve("state"));
    progress.accept("Starting the broker and the job, whose output goes to " + log + ".");
    // Some clients, such as kafkajs, read compressed batches only with a plug-in.
    Path client = Files.writeString(folder.resolve("producer.properties"), "compression.type=none");
    try (Workload workload =
        new Workload(settings.run().withProduceArgument("--command-config=" + client), folder)) {
      TopicAdmin admin = workload.admin();
      if (settings.output().kind() == OutputSpec.Kind.TOPIC) {
        admin.ensure(settings.output().target(), SendSettings.DEFAULT_PARTITIONS, Map.of());
      }
      Map<String, String> environment =
          Map.of(
              "KIOSKO_BOOTSTRAP_SERVERS", admin.connection().bootstrapServers(),
              "KIOSKO_TOPIC", Workload.TOPIC,
              "KIOSKO_SCHEMA", workload.pipeline().resolveSibling("order.avsc").toString(),
              "KIOSKO_DIMENSIONS", workload.pipeline().resolveSibling("").toString(),
              "KIOSKO_STATE_DIR", state.toString(),
              "KIOSKO_OUTPUT", settings.output().target());
      try (OutputAudit audit =
              new OutputAudit(
                  admin,
                  Workload.TOPIC,
                  PipelineFile.load(workload.pipeline()),
                  settings.output(),
                  settings.patience(),
                  stop);
          ExternalJob job =
              new ExternalJob(settings.command(), settings.killCommand(), environment, log)) {
        FaultRunner trial = new FaultRunner(settings, workload, job, audit, state, progress, stop);
        OutputVerdict verdict = trial.play();
        return TrialOutcome.of(
            trial.clock.elapsed(), trial.timeline(), trial.samples, verdict, dataSet, log);
      }
    }
  }

  private OutputVerdict play() throws IOException {
    job.start();
    try {
      for (PlannedFault fault : settings.run().faults()) {
        long sent = trickleUntilAtWork(shares(0.8));
        workload.startProducer(shares(1.5));
        long due = Math.max(fault.notBefore(), sent + (long) (share / 10));
        follow(() -> lastSent() >= due);
        if (!inject(fault)) {
          awaitTrickle();
          if (!inject(fault)) {
            throw new Halt(FaultEvent.neverFiredReason(fault.fault()));
          }
        }
        follow(() -> trickling || !workload.isSending());
      }
      trickleUntilAtWork(shares(0.8));
      workload.startProducer(settings.run().orders());
      follow(() -> !workload.isSending());
    } catch (Halt halt) {
      workload.stopProducer();
      return audit.onceSettled(firstWrite, () -> Optional.of(requireNonNull(halt.getMessage())));
    }
    progress.accept(
        format(
            "All orders are sent. Waiting for %d s without a new row.",
            settings.patience().quiet().toSeconds()));
    OutputVerdict verdict =
        audit.onceSettled(firstWrite, () -> workload.failure().or(job::failure));
    writes.look();
    sample();
    return verdict;
  }

  /** The orders of the faults so far, and of so many shares more. */
  private long shares(double more) {
    return (long) (share * (events.size() + more));
  }

  private void trickle(long mostOrders) {
    workload.startProducer(mostOrders, "--rate=" + TRICKLE_RATE, "--shape=steady");
    trickling = true;
  }

  /** A fault that waits for the job to write must not find it idle. */
  private void keepOrdersComing() {
    if (!trickling && !workload.isSending()) {
      trickle(shares(1.65));
    }
  }

  /** Slows the orders to a trickle, which lasts through a fault, and returns once that flows. */
  private void awaitTrickle() {
    trickle(shares(1.65));
    long before = workload.ordersSent();
    while (workload.isSending() && workload.ordersSent() == before && !stop.isRaised()) {
      stop.pause(POLL);
    }
  }

  /** Returns the orders sent by then. */
  @CanIgnoreReturnValue
  private long trickleUntilAtWork(long mostOrders) throws Halt {
    if (!atWork) {
      trickle(mostOrders);
      Stopwatch silence = Stopwatch.createStarted();
      follow(() -> atWork || silence.elapsed().compareTo(settings.timeout()) > 0);
    }
    if (!atWork) {
      throw silent();
    }
    if (events.isEmpty()) {
      firstWrite = workload.admin().endOffsets(Workload.TOPIC);
    }
    workload.stopProducer();
    trickling = false;
    Optional<String> misreading = events.isEmpty() ? audit.misreading() : Optional.empty();
    if (misreading.isPresent()) {
      throw new Halt(misreading.get());
    }
    return workload.ordersSent();
  }

  /** False if the fault needs orders in flight, and the producer had finished. */
  private boolean inject(PlannedFault planned) throws Halt, IOException {
    Fault fault = planned.fault();
    if (fault == Fault.KILL_BROKER && !workload.isSending()) {
      return false;
    }
    boolean betweenWrites = fault == Fault.KILL_JOB && kills++ % 2 == 1;
    if (fault == Fault.KILL_JOB || fault == Fault.LOSE_CHECKPOINT || fault == Fault.PAUSE_JOB) {
      awaitNextWrite();
    }
    if (betweenWrites) {
      writes.awaitLateInAGap(planned.variety(), this::keepOrdersComing);
    }
    Duration firedAt = clock.elapsed();
    // Asked on the side, since the kill must not wait for the answer.
    Background<Long> sent = new Background<>("position", workload::ordersSent);
    String what =
        switch (fault) {
          case KILL_JOB, LOSE_CHECKPOINT ->
              killAndRestart(fault == Fault.LOSE_CHECKPOINT, betweenWrites);
          case PAUSE_JOB -> {
            job.pause(() -> writes.awaitSilence(planned.pause()));
            yield format("frozen for %.1f s", planned.pause().toMillis() / 1000.0);
          }
          case KILL_PRODUCER -> workload.killAndRestartProducer().isPresent() ? "kill -9" : null;
          case KILL_BROKER -> {
            sent.await();
            yield workload.killAndRestartBroker(planned, stop);
          }
          case ADD_PARTITIONS -> "now " + workload.addPartitions(planned);
          case CHANGE_DIMENSIONS ->
              throw new IllegalArgumentException("The settings refuse " + fault);
        };
    if (what == null) {
      return false;
    }
    writes.look();
    atWork = false;
    events.add(new FaultEvent(fault, what, firedAt, sent.get(), null));
    progress.accept(events.get(events.size() - 1).announcement());
    return true;
  }

  private String killAndRestart(boolean withoutState, boolean betweenWrites)
      throws Halt, IOException {
    job.kill();
    Duration silence = SILENCE_OF_THE_DEAD;
    if (settings.killCommand() != null) {
      // Only silence shows that it died, and a job is also silent with no orders or between writes.
      silence = Collections.max(List.of(silence, writes.lastGap().multipliedBy(2)));
      awaitTrickle();
    }
    if (!writes.awaitSilence(silence)) {
      throw new Halt(
          "The job went on writing after the kill. If it runs elsewhere, stop it, and give a --job-kill that reaches it.");
    }
    if (withoutState) {
      Folders.delete(state);
      Files.createDirectory(state);
    }
    job.start();
    return (settings.killCommand() == null ? "kill -9" : "--job-kill")
        + (withoutState
            ? ", state deleted"
            : betweenWrites ? ", between two writes" : ", just after a write");
  }

  /** Does nothing slow meanwhile, so that it returns within milliseconds of the write. */
  private void awaitNextWrite() throws Halt {
    writes.look();
    for (Stopwatch silence = Stopwatch.createStarted();
        !writes.look();
        stop.pause(WriteWatcher.TICK)) {
      keepOrdersComing();
      if (silence.elapsed().compareTo(settings.timeout()) > 0) {
        throw silent();
      }
      if (sinceCheck.elapsed().compareTo(CHECK) > 0) {
        check();
      }
    }
  }

  /** Watches the output and the processes until the condition holds. */
  private void follow(BooleanSupplier condition) throws Halt {
    while (true) {
      if (writes.look() && !atWork) {
        atWork = true;
        if (!events.isEmpty()) {
          events.add(events.remove(events.size() - 1).recoveredAt(clock.elapsed()));
        }
      }
      boolean holds = condition.getAsBoolean();
      if (holds || sinceCheck.elapsed().compareTo(CHECK) > 0) {
        check();
        sample();
      }
      if (holds) {
        return;
      }
      stop.pause(POLL);
    }
  }

  private void check() throws Halt {
    if (stop.isRaised()) {
      throw new RunFailedException("Stopped before the verdict.");
    }
    Optional<String> failure = job.failure().or(workload::failure);
    if (failure.isPresent()) {
      throw new Halt(failure.get());
    }
    sinceCheck.reset().start();
  }

  private void sample() {
    samples.add(new Outcome.Sample(clock.elapsed(), workload.ordersSent(), writes.rows()));
  }

  private long lastSent() {
    return samples.isEmpty() ? 0 : samples.get(samples.size() - 1).ordersSent();
  }

  private Halt silent() {
    long seconds = settings.timeout().toSeconds();
    return new Halt(
        writes.rows() == 0
            ? format(
                "The job never wrote to %s in %d s. If its log shows no error, check where it writes, or raise --job-timeout.",
                settings.output(), seconds)
            : format(
                "The job stopped writing: nothing for %d s%s. Raise --job-timeout if it needs longer.",
                seconds, atWork ? "" : " after " + events.get(events.size() - 1).fault().label()));
  }

  private List<FaultEvent> timeline() {
    return Stream.concat(
            events.stream(),
            settings.run().faults().stream()
                .skip(events.size())
                .map(planned -> FaultEvent.neverFired(planned.fault())))
        .toList();
  }
}
