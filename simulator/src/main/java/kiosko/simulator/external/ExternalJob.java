package kiosko.simulator.external;

import static java.util.Objects.requireNonNull;
import static kiosko.core.failure.Setting.JOB_OUTPUT;
import static kiosko.core.failure.Setting.JOB_RESET;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.file.Folders;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.TopicAdmin;
import kiosko.producer.send.SendSettings;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.output.RunHistory;
import kiosko.simulator.process.JobProcess;
import kiosko.simulator.process.ManagedProcess;
import kiosko.simulator.reference.PipelineSql;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.FaultEvent;
import kiosko.simulator.runner.FaultRunner;
import kiosko.simulator.runner.JobProgress;
import kiosko.simulator.runner.JobUnderTest;
import kiosko.simulator.runner.Moment;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.runner.PlannedFault;
import kiosko.simulator.runner.RunContext;
import kiosko.simulator.runner.RunHalted;
import kiosko.simulator.runner.Timeline;
import kiosko.simulator.runner.Workload;
import kiosko.simulator.runner.WriteTimeout;
import org.apache.commons.io.file.PathUtils;

/** A user's job, which a command starts. Only its output and its requests to Kafka can be seen. */
public final class ExternalJob implements JobUnderTest<ExternalOutcome>, AutoCloseable {
  private static final int LOG_TAIL_LINES = 20;
  private static final int TRIES_OF_A_BLIND_KILL = 3;

  private final ExternalJobSettings settings;
  private final Workload workload;
  private final RunContext context;
  private final Path log;
  private final Path state;
  private final JobProcess process;
  private final OutputAudit audit;
  private final WriteWatcher writes;
  private final WriteTimeout timeout;
  private final Aim aim;
  private Offsets inputAtFirstWrite = Offsets.NONE;

  private ExternalJob(
      ExternalJobSettings settings,
      PipelineSql sql,
      Workload workload,
      Path log,
      RunContext context)
      throws IOException {
    this.settings = settings;
    this.workload = workload;
    this.context = context;
    this.log = log;
    this.state = Files.createDirectory(context.folder().resolve("state"));
    TopicAdmin admin = workload.admin();
    OutputSpec output = settings.output();
    PipelineFile file = PipelineFile.load(workload.pipeline());
    Map<String, String> environment = environment(file.pipeline());
    this.process =
        new JobProcess(
            () ->
                new ManagedProcess(
                    "job",
                    settings.command(),
                    settings.killCommand(),
                    environment,
                    log,
                    context.time()),
            settings.killCommand() != null);
    if (settings.resetCommand() != null && !process.first().run(settings.resetCommand())) {
      throw new RefusedException("The %s command failed. See %s.", JOB_RESET, log);
    }
    if (output.kind() == OutputSpec.Kind.TOPIC) {
      workload.traffic.writesTo(
          admin.ensure(output.target(), SendSettings.DEFAULT_PARTITIONS, Map.of()));
    }
    this.audit =
        new OutputAudit(
            admin,
            workload.topic(),
            file,
            sql,
            output,
            settings.settleTimeouts(),
            context.stop(),
            context.time());
    this.writes = new WriteWatcher(audit.output(), context);
    this.timeout = new WriteTimeout(settings.timeout(), output.toString());
    this.aim = new Aim(workload, writes, timeout, context);
  }

  /** Runs a whole simulation of such a job. */
  public static ExternalOutcome simulate(
      ExternalJobSettings settings, PipelineSql sql, RunContext context) throws IOException {
    Path log = Files.createFile(context.folder().resolve("job.log"));
    context.progress().accept("Starting the broker and the job, whose output goes to " + log + ".");
    // Some clients, such as kafkajs, read compressed batches only with a plug-in.
    Map<String, String> uncompressed = Map.of("compression.type", "none");
    try (Workload workload = new Workload(settings.scenario(), uncompressed, context);
        ExternalJob job = new ExternalJob(settings, sql, workload, log, context)) {
      job.requireNoOutput();
      return FaultRunner.run(workload, job);
    }
  }

  @Override
  public void start() {
    process.first().start();
  }

  @Override
  public JobProcess process() {
    return process;
  }

  @Override
  public Moment awaitMomentFor(PlannedFault planned, Timeline timeline) {
    return aim.at(planned, timeline);
  }

  @Override
  public int triesOf(Fault fault) {
    return fault == Fault.KILL_JOB && !aim.isExact() ? TRIES_OF_A_BLIND_KILL : 1;
  }

  @Override
  public boolean mayExitAt(Fault fault) {
    return fault.startsSecondCopy() || fault.breaksConnections();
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
      inputAtFirstWrite = workload.admin().endOffsets(workload.topic());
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
    return Optional.of(timeout);
  }

  @Override
  public ExternalOutcome check(Timeline timeline, Optional<String> halt) {
    if (halt.isEmpty()) {
      context
          .progress()
          .accept(
              format(
                  "All orders are sent. Waiting for the job to finish, or for %d s without a new row.",
                  settings.settleTimeouts().quiet().toSeconds()));
    }
    List<FaultEvent> recovered =
        timeline.events().stream().takeWhile(event -> event.inputAtRecovery() != null).toList();
    List<RunHistory.Stretch> stretches =
        recovered.stream()
            .map(
                event ->
                    new RunHistory.Stretch(
                        requireNonNull(event.inputAtRecovery()), event.fault().restartsJob()))
            .toList();
    RunHistory history =
        new RunHistory(
            inputAtFirstWrite, stretches, settings.probesResends(), workload.traffic::committed);
    OutputVerdict found =
        audit.onceSettled(
            history, () -> halt.or(timeline::failure).map(settings.output()::hidePasswords));
    OutputVerdict verdict =
        ExternalOutcome.explain(
            found,
            timeline.events(),
            history,
            settings.scenario().dataSet().dirt(),
            aim.unchecked());
    writes.poll();
    timeline.addSample(writes.rows());
    String reason = verdict.inconclusiveReason();
    Outcome run = timeline.outcome(verdict.audit(), Stream.ofNullable(reason).toList());
    List<String> logTail =
        reason == null
            ? List.of()
            : process.first().logTail(LOG_TAIL_LINES).stream()
                .map(settings.output()::hidePasswords)
                .toList();
    List<Cause> causes =
        verdict.ok() || reason != null
            ? List.of()
            : Diagnosis.of(verdict.damage(), verdict.unit(), recovered, workload.traffic);
    return new ExternalOutcome(run, verdict, causes, log, logTail);
  }

  @Override
  public void close() {
    try (audit) {
      process.close();
    }
  }

  private Map<String, String> environment(Pipeline pipeline) throws IOException {
    Map<String, String> environment =
        new HashMap<>(
            Map.of(
                "KIOSKO_BOOTSTRAP_SERVERS", workload.proxy.connection().bootstrapServers(),
                "KIOSKO_TOPIC", workload.topic(),
                "KIOSKO_DIMENSIONS", workload.pipeline().resolveSibling("").toString(),
                "KIOSKO_STATE_DIR", state.toString(),
                "KIOSKO_OUTPUT", settings.output().target()));
    Optional.ofNullable(settings.output().table())
        .ifPresent(table -> environment.put("KIOSKO_OUTPUT_TABLE", table));
    if (pipeline.avroSchema() != null) {
      environment.put(
          "KIOSKO_SCHEMA",
          Files.writeString(
                  context.folder().resolve("order.avsc"), pipeline.avroSchema().toString())
              .toString());
    }
    return environment;
  }

  private void requireNoOutput() throws IOException {
    OutputSpec output = settings.output();
    if (output.isFolder() && Files.isRegularFile(Path.of(output.target()))) {
      throw new RefusedException("%s is a file. Give a folder as %s.", output.target(), JOB_OUTPUT);
    }
    if (output.isFolder()
        ? Files.exists(Path.of(output.target()))
            && !PathUtils.isEmptyDirectory(Path.of(output.target()))
        : audit.output().rowsSeen() > 0) {
      throw new RefusedException(
          "%s is not empty, and its rows would count as this run's. Empty it, or give a %s command that does.",
          output.isFolder() ? output.target() : "The " + output, JOB_RESET);
    }
  }
}
