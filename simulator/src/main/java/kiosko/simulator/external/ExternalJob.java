package kiosko.simulator.external;

import static kiosko.core.failure.Setting.JOB_KILL;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Comparators;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.file.Folders;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.producer.send.SendSettings;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.process.ManagedProcess;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.FaultRunner;
import kiosko.simulator.runner.JobProgress;
import kiosko.simulator.runner.JobUnderTest;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.runner.PlannedFault;
import kiosko.simulator.runner.RunContext;
import kiosko.simulator.runner.RunHalted;
import kiosko.simulator.runner.Timeline;
import kiosko.simulator.runner.Workload;
import kiosko.simulator.runner.WriteTimeout;

/**
 * A user's job, which a shell command starts. Only its output can be seen, so its writes are what
 * faults are aimed at, and their absence is what shows that a kill has reached it.
 */
public final class ExternalJob implements JobUnderTest<ExternalOutcome>, AutoCloseable {
  private static final int LOG_TAIL_LINES = 20;
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(300);
  private static final Duration SILENCE_AFTER_KILL = Duration.ofSeconds(3);

  private final ExternalJobSettings settings;
  private final Workload workload;
  private final RunContext context;
  private final Path log;
  private final Path state;
  private final ManagedProcess process;
  private final OutputAudit audit;
  private final WriteWatcher writes;
  private Offsets inputAtFirstWrite = Offsets.NONE;
  private int kills;

  private ExternalJob(ExternalJobSettings settings, Workload workload, Path log, RunContext context)
      throws IOException {
    this.settings = settings;
    this.workload = workload;
    this.context = context;
    this.log = log;
    this.state = Files.createDirectory(context.folder().resolve("state"));
    TopicAdmin admin = workload.admin();
    OutputSpec output = settings.output();
    Map<String, String> environment =
        Map.of(
            "KIOSKO_BOOTSTRAP_SERVERS", admin.connection().bootstrapServers(),
            "KIOSKO_TOPIC", Workload.TOPIC,
            "KIOSKO_SCHEMA", workload.pipeline().resolveSibling("order.avsc").toString(),
            "KIOSKO_DIMENSIONS", workload.pipeline().resolveSibling("").toString(),
            "KIOSKO_STATE_DIR", state.toString(),
            "KIOSKO_OUTPUT", output.target());
    List<String> command = List.of("sh", "-c", settings.command());
    this.process =
        new ManagedProcess(
            "job", command, settings.killCommand(), environment, log, context.time());
    if (output.kind() == OutputSpec.Kind.TOPIC) {
      admin.ensure(output.target(), SendSettings.DEFAULT_PARTITIONS, Map.of());
    }
    PipelineFile file = PipelineFile.load(workload.pipeline());
    OutputAudit.SettleTimeouts timeouts = settings.settleTimeouts();
    this.audit =
        new OutputAudit(
            admin, Workload.TOPIC, file, output, timeouts, context.stop(), context.time());
    this.writes = new WriteWatcher(audit.output(), context);
  }

  /** Runs a whole simulation of such a job. */
  public static ExternalOutcome simulate(ExternalJobSettings settings, RunContext context)
      throws IOException {
    Path log = Files.createFile(context.folder().resolve("job.log"));
    context.progress().accept("Starting the broker and the job, whose output goes to " + log + ".");
    // Some clients, such as kafkajs, read compressed batches only with a plug-in.
    Map<String, String> uncompressed = Map.of("compression.type", "none");
    try (Workload workload = new Workload(settings.scenario(), uncompressed, context);
        ExternalJob job = new ExternalJob(settings, workload, log, context)) {
      return FaultRunner.run(workload, job);
    }
  }

  @Override
  public void start() {
    process.start();
  }

  /** Kills alternate between the two moments of {@link ExternalJobSettings#faults}. */
  @Override
  public String awaitMomentFor(PlannedFault planned) {
    if (!planned.fault().hitsJob()) {
      return "";
    }
    awaitNextWrite();
    if (planned.fault() == Fault.KILL_JOB && kills++ % 2 == 1) {
      writes.awaitLateInGap(planned.variant(), workload::keepOrdersComing);
      return ", between two writes";
    }
    return ", just after a write";
  }

  @Override
  public String kill() {
    process.kill();
    Duration silence = SILENCE_AFTER_KILL;
    if (settings.runsElsewhere()) {
      // Only silence shows that it died, and a job is also silent with no orders or between writes.
      silence = Comparators.max(silence, writes.lastGap().multipliedBy(2));
      workload.awaitTrickle();
    }
    if (!writes.awaitSilence(silence)) {
      throw new RunHalted(
          format(
              "The job went on writing after the kill. If it runs elsewhere, stop it, and give a %s that reaches it.",
              JOB_KILL));
    }
    return settings.runsElsewhere() ? JOB_KILL.toString() : "kill -9";
  }

  @Override
  public void pause(Duration length) {
    process.pause(() -> writes.awaitSilence(length));
  }

  @Override
  public String loseState(double variant) throws IOException {
    Folders.delete(state);
    Files.createDirectory(state);
    return "state deleted";
  }

  @Override
  public JobProgress progress() {
    boolean isFirst = writes.rows() == 0;
    if (writes.poll() && isFirst) {
      inputAtFirstWrite = workload.admin().endOffsets(Workload.TOPIC);
      // Commits the orders behind those rows, in case the job reads uncommitted ones.
      workload.stopProducer();
      // A wrong id field or format shows in the first rows, so the user need not wait for the end.
      RunHalted.throwIfPresent(audit.misreading());
    }
    return new JobProgress(writes.rows(), null, 0);
  }

  @Override
  public Duration pollInterval() {
    return Duration.ofMillis(30);
  }

  @Override
  public Optional<WriteTimeout> writeTimeout() {
    return Optional.of(new WriteTimeout(settings.timeout(), settings.output().toString()));
  }

  @Override
  public Optional<String> failure() {
    return process.failure(settings.runsElsewhere());
  }

  @Override
  public ExternalOutcome check(Timeline timeline, Optional<String> halt) {
    if (halt.isEmpty()) {
      long quiet = settings.settleTimeouts().quiet().toSeconds();
      context
          .progress()
          .accept(format("All orders are sent. Waiting for %d s without a new row.", quiet));
    }
    OutputVerdict found =
        audit.onceSettled(inputAtFirstWrite, () -> halt.or(workload::failure).or(this::failure));
    OutputVerdict verdict =
        ExternalOutcome.explain(found, timeline.events(), settings.scenario().dataSet());
    writes.poll();
    timeline.addSample(writes.rows());
    String reason = verdict.inconclusiveReason();
    Outcome run = timeline.outcome(verdict.audit(), Stream.ofNullable(reason).toList());
    List<String> logTail = reason == null ? List.of() : process.logTail(LOG_TAIL_LINES);
    return new ExternalOutcome(run, verdict, log, logTail);
  }

  @Override
  public void close() {
    try (audit) {
      process.close();
    }
  }

  /** Does nothing slow meanwhile, so that it returns within milliseconds of the write. */
  private void awaitNextWrite() {
    writes.poll();
    WriteTimeout timeout = writeTimeout().orElseThrow();
    Stopwatch silence = context.time().stopwatch();
    Duration nextCheck = CHECK_INTERVAL;
    while (!writes.poll()) {
      workload.keepOrdersComing();
      timeout.enforce(silence.elapsed(), writes.rows(), null);
      if (silence.elapsed().compareTo(nextCheck) > 0) {
        RunHalted.throwIfPresent(failure().or(workload::failure));
        nextCheck = silence.elapsed().plus(CHECK_INTERVAL);
      }
      context.sleep(WriteWatcher.POLL_INTERVAL);
    }
  }
}
