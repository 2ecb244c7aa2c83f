package kiosko.cli.job;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.base.Stopwatch;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kiosko.audit.Audit;
import kiosko.audit.AuditSettings;
import kiosko.core.failure.RunFailedException;
import kiosko.core.file.Folders;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicCreator;
import kiosko.producer.send.SendSettings;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.pipeline.Publication;
import kiosko.simulator.process.JobProcess;
import kiosko.simulator.process.ManagedProcess;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.FaultEvent;
import kiosko.simulator.runner.FaultRunner;
import kiosko.simulator.runner.JobProgress;
import kiosko.simulator.runner.JobUnderTest;
import kiosko.simulator.runner.Moment;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.runner.PlannedFault;
import kiosko.simulator.runner.RunContext;
import kiosko.simulator.runner.Scenario;
import kiosko.simulator.runner.Timeline;
import kiosko.simulator.runner.Workload;
import kiosko.simulator.verdict.SeedCheck;
import kiosko.simulator.verdict.Verdict;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.current.CurrentPosition;
import kiosko.tables.report.Status;
import kiosko.tables.storage.OutFolder;

/** {@code kiosko enrich} as a job under test. Its commit records show its progress. */
public final class KioskoJob implements JobUnderTest<Outcome>, AutoCloseable {
  private static final Duration MAX_TIME_TO_START = Duration.ofMinutes(3);
  private static final Duration MAX_TIME_TO_CATCH_UP = Duration.ofMinutes(1);

  private final KafkaConnection kafka;
  private final RunContext context;
  private final OutFolder out;
  private final File log;
  private final JobProcess process;
  private final String topic;
  private final boolean hasOwnOrders;
  private long logBytesAtStart;

  private KioskoJob(List<String> launcher, Workload workload, RunContext context) {
    this.kafka = workload.admin().connection();
    this.context = context;
    this.topic = workload.topic();
    this.hasOwnOrders = workload.hasOwnOrders();
    this.out = OutFolder.local(context.folder().resolve("orders"));
    List<String> command = new ArrayList<>(launcher);
    command.addAll(
        List.of("enrich", "--bootstrap-server", workload.proxy.connection().bootstrapServers()));
    command.addAll(List.of("--pipeline", workload.pipeline().toString()));
    command.addAll(List.of("--out", out.location(), "--metrics", "0"));
    Publication publish = PipelineFile.load(workload.pipeline()).pipeline().publish();
    if (publish != null) {
      // So that a reply to one of its writes can be lost.
      workload.traffic.writesTo(
          new TopicCreator(workload.admin(), context.progress())
              .ensureOrders(publish.topic(), SendSettings.DEFAULT_PARTITIONS));
    }
    this.log = context.folder().resolve("job.log").toFile();
    this.process =
        new JobProcess(
            () -> new ManagedProcess("job", command, log.toPath(), context.time()), false);
  }

  /** Runs a whole simulation. {@code launcher} is the command that starts Kiosko. */
  public static Outcome simulate(Scenario scenario, List<String> launcher, RunContext context)
      throws IOException {
    context.progress().accept("Starting the broker and the job.");
    try (Workload workload = new Workload(scenario, Map.of(), context);
        KioskoJob job = new KioskoJob(launcher, workload, context)) {
      return FaultRunner.run(workload, job);
    }
  }

  /** The first start returns once the job has made its tables. */
  @Override
  public void start() {
    logBytesAtStart = log.length();
    process.first().start();
    waitWhile(MAX_TIME_TO_START, () -> PinnedTables.lastRecord(out).isEmpty());
    if (PinnedTables.lastRecord(out).isEmpty()) {
      String stalled =
          format(
              "The job made no tables in %d minutes. See %s.", MAX_TIME_TO_START.toMinutes(), log);
      throw new RunFailedException("%s", process.failure().orElse(stalled));
    }
  }

  /** A job exits if Kafka is down as it starts. Its first output shows that it is past that. */
  @Override
  public Moment awaitMomentFor(PlannedFault planned, Timeline timeline) {
    Fault fault = planned.fault();
    if (fault.breaksConnections() || fault == Fault.SLOW_NETWORK) {
      waitWhile(MAX_TIME_TO_START, () -> log.length() == logBytesAtStart);
    }
    return Moment.ANY;
  }

  @Override
  public JobProcess process() {
    return process;
  }

  @Override
  public String loseState(double variant) throws IOException {
    Path checkpoint = out.localState().orElseThrow().resolve("checkpoint");
    // A job killed between two queries has none.
    Files.createDirectories(checkpoint);
    if (variant < 0.5) {
      Folders.delete(checkpoint);
      return "checkpoint deleted";
    }
    try (Stream<Path> files = Files.walk(checkpoint)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.writeString(file, "v1\n{\"torn");
      }
    }
    return "checkpoint damaged";
  }

  @Override
  public JobProgress progress() {
    var state = PinnedTables.lastRecord(out).orElseThrow().state();
    return new JobProgress(
        state.counts().enriched(), state.consumed().end(), state.dimensionsVersion());
  }

  @Override
  public Duration pollInterval() {
    return Duration.ofMillis(300);
  }

  @Override
  public Outcome check(Timeline timeline, Optional<String> halt) {
    awaitFollowers();
    process.first().stop();
    Verdict verdict =
        Audit.run(AuditSettings.of(kafka, topic, out, SparkSettings.LOCAL), context.progress());
    List<String> problems = new ArrayList<>(halt.stream().toList());
    for (FaultEvent event : timeline.events()) {
      if (event.firedAt() == null) {
        problems.add(event.fault().neverFiredReason());
      } else if (event.recovery() == null) {
        problems.add(format("There was no recovery from %s.", event.fault().label()));
      }
    }
    if (verdict.current() != null && verdict.current().rowsBehind() > 0) {
      problems.add("The table current did not catch up within a minute.");
    }
    if (verdict.published() != null && verdict.published().rowsBehind() > 0) {
      problems.add("The publisher did not catch up within a minute.");
    }
    if (verdict.ok() && hasOwnOrders) {
      differenceFromSeed(verdict).ifPresent(problems::add);
    }
    return timeline.outcome(verdict, problems);
  }

  @Override
  public void close() {
    try (process) {
      process.first().stop();
    }
  }

  /**
   * The audit is to see the last orders in {@code current} and in the output topic too, if there
   * are those.
   */
  private void awaitFollowers() {
    CommittedState state = PinnedTables.lastRecord(out).orElseThrow().state();
    waitWhile(
        MAX_TIME_TO_CATCH_UP,
        () ->
            CurrentPosition.find(out)
                .filter(position -> position.rowsBehind(state) > 0)
                .isPresent());
    waitWhile(
        MAX_TIME_TO_CATCH_UP,
        () ->
            Status.of(out, kafka)
                .published()
                .filter(published -> !Objects.equals(published.rowsBehind(), 0L))
                .isPresent());
  }

  /** Also returns when the job exits, or the time is up. */
  private void waitWhile(Duration timeout, BooleanSupplier condition) {
    Stopwatch waited = context.time().stopwatch();
    while (process.first().isRunning()
        && waited.elapsed().compareTo(timeout) < 0
        && condition.getAsBoolean()) {
      context.sleep(pollInterval());
    }
  }

  /**
   * Nobody else writes to the topic, so the seed decides every count. Only {@code enriched} may be
   * higher, by the orders for a store that change-dimensions added.
   */
  private static Optional<String> differenceFromSeed(Verdict verdict) {
    SeedCheck seed = verdict.seed();
    if (seed == null) {
      return Optional.of("The topic could not be checked against its seed.");
    }
    if (seed.others() > 0) {
      return Optional.of(
          format(
              "The producer sent %s more than the seed gives.", counted(seed.others(), "record")));
    }
    Counts expected = seed.expected();
    Counts found = verdict.counts();
    boolean same =
        found.duplicate() == expected.duplicate()
            && found.malformed() == expected.malformed()
            && found.filtered() == expected.filtered()
            && found.enriched() >= expected.enriched()
            && found.rows() >= expected.rows();
    return same
        ? Optional.empty()
        : Optional.of(format("The seed gives %s, and the tables hold %s.", expected, found));
  }
}
