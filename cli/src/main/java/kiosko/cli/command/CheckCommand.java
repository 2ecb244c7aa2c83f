package kiosko.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.cli.output.CheckOutput;
import kiosko.cli.output.SampleOutput;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.TopicAdmin;
import kiosko.inputs.file.Samples;
import kiosko.job.DryRun;
import kiosko.producer.replay.OrderFile;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.pipeline.Publication;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.publish.PositionTopic;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "check",
    header = "Read a pipeline and its files, and show how they are understood.",
    description =
        "It writes nothing, and needs a broker only for --sample, or for a dimension in a topic.",
    footer = {
      "  kiosko check --pipeline pipeline.yaml --sample 1000",
      "  kiosko check --pipeline pipeline.yaml --from orders.csv"
    })
final class CheckCommand extends BaseCommand {
  private static final int MAX_SAMPLE = 100_000;
  private static final int DEFAULT_SAMPLE = 1000;

  @Option(
      names = "--rows",
      paramLabel = "N",
      converter = Converters.Count.class,
      description =
          "How many rows of each file, and causes of each kind of reject, to show. Default: 5.")
  long shown = 5;

  @Option(
      names = "--sample",
      paramLabel = "N",
      converter = Converters.SmallCount.class,
      description =
          "Show what the job would make of the first N records of the topic, or of --from, at most 100k. It exits with 1 if it would enrich none.")
  @Nullable Integer sample;

  @Mixin PipelineOptions pipeline;
  @Mixin KafkaOptions kafka;
  @Mixin ReplayOptions replay;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    if (sample != null && sample > MAX_SAMPLE) {
      throw new RefusedException("--sample takes at most %,d records.", MAX_SAMPLE);
    }
    PipelineFile file = pipeline.load();
    DimensionSnapshot snapshot = DimensionSnapshot.load(file, kafka.connection());
    Optional<OrderFile> orders = replay.orders(file.pipeline());
    Publication publish = file.pipeline().publish();
    if (publish != null && sample != null && orders.isEmpty()) {
      requireOwn(publish);
    }
    Optional<SampleOutput> tried =
        dryRun(snapshot, orders).map(results -> new SampleOutput(snapshot, results, shown));
    CheckOutput output =
        new CheckOutput(
            file, snapshot, orders.filter(given -> !given.isUnconverted()), tried, shown);
    print(json.choose(output::json, output::lines));
    return ExitCode.of(output.ok());
  }

  private void requireOwn(Publication publish) {
    try (TopicAdmin admin = new TopicAdmin(kafka.connection())) {
      PositionTopic positions = new PositionTopic(admin, publish.topic());
      if (positions.hasOthersRecords()) {
        throw positions.refusalOfOthersRecords();
      }
    }
  }

  private Optional<List<DryRun.Result>> dryRun(
      DimensionSnapshot snapshot, Optional<OrderFile> orders) {
    if (orders.filter(file -> sample != null || file.isUnconverted()).isPresent()) {
      try (Stream<byte[]> values = orders.get().values()) {
        return Optional.of(
            DryRun.ofValues(
                snapshot,
                Samples.first(values, requireNonNullElse(sample, DEFAULT_SAMPLE)),
                SparkSettings.LOCAL));
      }
    }
    return Optional.ofNullable(sample)
        .map(
            records ->
                DryRun.ofTopic(
                    snapshot, kafka.connection(), pipeline.topic(), records, SparkSettings.LOCAL));
  }
}
