package kiosko.cli.command;

import static kiosko.core.text.Text.format;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import kiosko.cli.console.Console;
import kiosko.cli.console.JobView;
import kiosko.cli.console.SendView;
import kiosko.cli.demo.Demo;
import kiosko.cli.option.JsonOption;
import kiosko.cli.option.PipelineOptions;
import kiosko.cli.option.ReplayOptions;
import kiosko.cli.option.TableOptions;
import kiosko.cli.option.TrafficOptions;
import kiosko.cli.output.Figures;
import kiosko.cli.output.ReportOutput;
import kiosko.cli.output.ShellCommand;
import kiosko.cli.output.VerdictOutput;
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
      "  kiosko demo --pipeline pipeline.yaml --from orders.csv"
    })
public final class DemoCommand extends BaseCommand {
  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "For the broker's log and the tables. Default: kiosko-data.")
  Path dir = TableOptions.dataFolder();

  @Option(
      names = "--fresh",
      description = "First delete the topic and the tables that an earlier demo made.")
  boolean fresh;

  @Mixin TrafficOptions traffic;
  @Mixin ReplayOptions replay;
  @Mixin PipelineOptions pipeline;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    String topic = pipeline.topic();
    Path log = LogFile.beside(OutFolder.local(dir.resolve(topic)));
    PipelineFile file = traffic.catalog().pipeline(pipeline, dir);
    SchemaRegistry registry = SchemaRegistry.of(file.pipeline(), topic, Map.of()).orElse(null);
    RecordSource source =
        replay
            .source(file.pipeline(), registry, traffic)
            .orElseGet(() -> traffic.source(file.pipeline(), registry, Shard.WHOLE, false));
    Demo.Settings settings =
        new Demo.Settings(
            dir,
            fresh,
            file,
            topic,
            traffic.rateProfile(),
            traffic.duration(),
            SparkSettings.LOCAL.withWebUi());
    Optional<Demo.Result> result;
    try (Console console = new Console(err())) {
      JobView job = new JobView(console, topic, settings.out(), log, List.of());
      SendView producer = new SendView(console);
      AtomicReference<String> stage = new AtomicReference<>("");
      console.show(
          () ->
              job.lines(
                  Stream.concat(Stream.of("Now       " + stage.get()), producer.lines().stream())
                      .toList()));
      result =
          new Demo(settings, job, producer, stopOnSignal())
              .run(
                  source,
                  now -> {
                    stage.set(now);
                    console.plain(now);
                  });
      stage.set(result.isPresent() ? "Done." : "Stopped.");
    }
    if (result.isEmpty()) {
      tell("Stopped. Nothing is lost: without --fresh, the same command goes on from here.");
      return ExitCode.FAILED;
    }
    Demo.Result done = result.get();
    print(
        json.choose(
            () ->
                VerdictOutput.json(done.verdict())
                    .put("out", settings.out().location())
                    .set("report", ReportOutput.json(done.report())),
            () -> summary(done, settings.out())));
    return ExitCode.of(done.verdict().ok());
  }

  private List<String> summary(Demo.Result result, OutFolder out) {
    List<String> lines = new ArrayList<>(List.of(""));
    lines.addAll(VerdictOutput.lines(result.verdict()));
    lines.add("");
    lines.addAll(ReportOutput.table(result.report()));
    lines.add("");
    if (result.sent().sentNow() == 0) {
      lines.add("These orders had all been sent before. --fresh starts again from nothing.");
    }
    lines.add(format("The Delta tables enriched and rejected are in %s. Next:", Figures.path(out)));
    boolean usualDir = dir.equals(TableOptions.dataFolder());
    List<String> tables = usualDir ? pipeline.arguments() : List.of("--out", Figures.path(out));
    List<String> by =
        result.report().by().isEmpty()
            ? List.of()
            : List.of("--by", result.report().by().get(result.report().by().size() - 1));
    lines.add(
        "  " + ShellCommand.of("report", Stream.concat(by.stream(), tables.stream()).toList()));
    lines.add(
        "  "
            + ShellCommand.of("broker", usualDir ? List.of() : List.of("--dir", dir.toString()))
            + " &");
    lines.add("  " + ShellCommand.of("verify", tables));
    return lines;
  }
}
