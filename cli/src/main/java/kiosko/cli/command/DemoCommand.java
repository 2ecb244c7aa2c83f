package kiosko.cli.command;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.cli.console.Console;
import kiosko.cli.console.JobView;
import kiosko.cli.console.SendView;
import kiosko.cli.demo.Demo;
import kiosko.cli.output.DemoOutput;
import kiosko.producer.generate.Shard;
import kiosko.producer.send.RecordSource;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.storage.OutFolder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    header = "Run a broker, the producer and the job together, then audit them.",
    description =
        "Run again, it goes on from where it was. It deletes nothing unless given --fresh.",
    footer = {
      "  kiosko demo --orders 1M --rate 20000",
      "  kiosko demo --data-set webshop --orders 1M",
      "  kiosko demo --pipeline pipeline.yaml --from orders.csv"
    })
final class DemoCommand extends BaseCommand {
  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "For the broker's log and the tables. Default: kiosko-data.")
  Path dir = TableOptions.dataFolder();

  @Option(
      names = "--fresh",
      description = "First delete the topics and the tables that an earlier demo made.")
  boolean fresh;

  @Mixin TrafficOptions traffic;
  @Mixin ReplayOptions replay;
  @Mixin PipelineOptions pipeline;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    traffic.usePipelineOfDataSet(pipeline, dir);
    String topic = pipeline.topic();
    Path log = LogFile.beside(OutFolder.local(dir.resolve(topic)));
    PipelineFile file = traffic.catalog.pipeline(pipeline, dir);
    SchemaRegistry registry = SchemaRegistry.of(file.pipeline(), topic, Map.of()).orElse(null);
    RecordSource source =
        replay
            .source(file.pipeline(), registry, traffic)
            .orElseGet(() -> traffic.source(file, null, registry, Shard.WHOLE, false));
    SparkSettings spark = SparkSettings.LOCAL.withWebUi();
    Demo.Settings settings =
        new Demo.Settings(dir, fresh, file, topic, traffic.rateProfile(), traffic.duration, spark);
    Optional<Demo.Result> result = run(settings, source, log);
    if (result.isEmpty()) {
      tell("Stopped. Nothing is lost: without --fresh, the same command goes on from here.");
      return ExitCode.FAILED;
    }
    DemoOutput output = new DemoOutput(settings, result.get());
    boolean defaultDir = dir.equals(TableOptions.dataFolder());
    print(json.choose(output::json, () -> output.lines(defaultDir, pipeline.arguments())));
    return ExitCode.of(result.get().verdict().ok());
  }

  private Optional<Demo.Result> run(Demo.Settings settings, RecordSource source, Path log) {
    try (Console console = new Console(err())) {
      JobView job = new JobView(console, settings.topic(), settings.out(), log, List.of());
      SendView producer = new SendView(console);
      AtomicReference<String> stage = new AtomicReference<>("");
      console.show(
          () ->
              job.lines(
                  Stream.concat(Stream.of("Now       " + stage.get()), producer.lines().stream())
                      .toList()));
      Consumer<String> stages = stage::set;
      Optional<Demo.Result> result =
          new Demo(settings, job, producer, stopOnSignal())
              .run(source, stages.andThen(console::plain));
      stage.set(result.isPresent() ? "Done." : "Stopped.");
      return result;
    }
  }
}
