package kiosko.cli.demo;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import kiosko.audit.Audit;
import kiosko.audit.AuditSettings;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.job.EnrichJob;
import kiosko.job.JobSettings;
import kiosko.job.metrics.JobObserver;
import kiosko.job.source.SourceSettings;
import kiosko.producer.rate.RateProfile;
import kiosko.producer.send.RecordSource;
import kiosko.producer.send.SendObserver;
import kiosko.producer.send.SendProgress;
import kiosko.producer.send.SendSettings;
import kiosko.producer.send.TransactionalProducer;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.verdict.Verdict;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.report.Report;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import org.jspecify.annotations.Nullable;

/** Broker, producer and job together, and then the audit. */
public record Demo(
    Settings settings, JobObserver jobObserver, SendObserver sendObserver, StopSignal stop) {
  private static final Duration POLL = Duration.ofMillis(100);

  /** What to run. The broker's log and the tables both go under {@code dir}. */
  public record Settings(
      Path dir,
      boolean fresh,
      PipelineFile pipeline,
      String topic,
      @Nullable RateProfile rateProfile,
      @Nullable Duration duration,
      SparkSettings spark) {
    public OutFolder out() {
      return OutFolder.local(dir.resolve(topic));
    }
  }

  /** What a demo ends with. */
  public record Result(SendProgress sent, Verdict verdict, Report report) {}

  /** Empty if it was told to stop first. */
  public Optional<Result> run(RecordSource source, Consumer<String> stage) {
    OutFolder out = settings.out();
    stage.accept("Starting Kafka and Spark.");
    // Spark starts while the broker does, and a mistake in the pipeline shows before anything is
    // sent.
    settings.spark().startEarly();
    Background<DimensionSnapshot> checked =
        new Background<>("pipeline-check", () -> DimensionSnapshot.load(settings.pipeline(), null));
    try (EmbeddedBroker broker = EmbeddedBroker.start(settings.dir(), 0);
        TopicAdmin admin = new TopicAdmin(broker.connection())) {
      checked.rethrow();
      DemoFiles files =
          new DemoFiles(
              settings.dir(), settings.topic(), settings.pipeline().pipeline().publish(), admin);
      if (settings.fresh()) {
        files.deleteEarlierDemo();
      }
      files.createWhatIsMissing();
      stage.accept("Sending and enriching.");
      SendProgress sent = stream(broker, admin, source);
      if (stop.isRaised()) {
        return Optional.empty();
      }
      // It takes the cores that the audit leaves idle between its stages.
      Background<Report> report =
          new Background<>(
              "report", () -> Report.of(out, settings.spark(), Report.Request.DEFAULT));
      AuditSettings audit =
          AuditSettings.of(broker.connection(), settings.topic(), out, settings.spark());
      return Optional.of(new Result(sent, Audit.run(audit, stage), report.get()));
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot prepare %s: %s.", settings.dir(), Causes.reason(e));
    }
  }

  private SendProgress stream(EmbeddedBroker broker, TopicAdmin admin, RecordSource source) {
    StopSignal finish = new StopSignal();
    StopSignal drain = new StopSignal();
    KafkaConnection kafka = broker.connection();
    String name = settings.topic();
    int partitions = SendSettings.DEFAULT_PARTITIONS;
    SendSettings sending =
        new SendSettings(
            kafka, name, partitions, false, settings.rateProfile(), settings.duration());
    SourceSettings input = SourceSettings.of(kafka, name);
    JobSettings enriching =
        new JobSettings(
            settings.pipeline(),
            input,
            settings.out(),
            settings.spark(),
            drain,
            null,
            false,
            settings.dir());
    Background<SendProgress> producer =
        new Background<>(
            "producer", () -> TransactionalProducer.send(sending, source, sendObserver, finish));
    Background<?> job =
        new Background<>(
            "job", () -> EnrichJob.run(enriching, List.of(jobObserver), finish, Time.SYSTEM));
    try {
      while (!stop.isRaised() && !job.isDone()) {
        if (!drain.isRaised() && producer.isDone()) {
          producer.rethrow();
          // The last commit's markers follow its acknowledgement by a moment.
          TopicState topic = admin.require(name);
          if (topic.stable().reaches(topic.end())) {
            drain.raise();
          }
        }
        broker.requireAlive();
        stop.pause(POLL);
      }
    } finally {
      finish.raise();
      producer.await();
      job.await();
    }
    job.rethrow();
    return producer.get();
  }
}
