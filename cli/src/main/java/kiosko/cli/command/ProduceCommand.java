package kiosko.cli.command;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import kiosko.cli.console.Console;
import kiosko.cli.console.SendView;
import kiosko.cli.output.ProduceOutput;
import kiosko.cli.output.ShellCommand;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.time.StopSignal;
import kiosko.producer.generate.Shard;
import kiosko.producer.send.RecordSource;
import kiosko.producer.send.SendProgress;
import kiosko.producer.send.SendSettings;
import kiosko.producer.send.TransactionalProducer;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "produce",
    header = "Send generated orders, or a file's rows, to Kafka.",
    description =
        "Orders go in transactions, with the position. Started again, it goes on where it committed.",
    footer = {
      "  kiosko produce --orders 1M --rate 20000 --duplicates 1%%",
      "  kiosko produce --pipeline pipeline.yaml --from orders.csv"
    })
final class ProduceCommand extends BaseCommand {
  @Mixin TrafficOptions traffic;

  @Option(names = "--endless", description = "Go on until stopped.")
  boolean endless;

  @Option(
      names = "--shard",
      paramLabel = "K/N",
      description = "Send the Kth share of a run that N producers share.")
  Shard shard = Shard.WHOLE;

  @Mixin ReplayOptions replay;

  @Option(names = "--append", description = "Send even if the topic holds other people's records.")
  boolean append;

  @Option(
      names = "--partitions",
      paramLabel = "N",
      description = "Of the topic, if it has to be made. Default: 12.")
  int partitions = SendSettings.DEFAULT_PARTITIONS;

  @Mixin PipelineOptions pipeline;
  @Mixin KafkaOptions kafka;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    Optional<Path> ofDataSet = traffic.usePipelineOfDataSet(pipeline, TableOptions.dataFolder());
    Pipeline loaded = pipeline.load().pipeline();
    String topic = pipeline.topic();
    KafkaConnection connection = kafka.connection();
    SchemaRegistry registry =
        SchemaRegistry.of(loaded, topic, connection.clientProperties()).orElse(null);
    Optional<RecordSource> file = replay.source(loaded, registry, traffic);
    if (file.isPresent() && (endless || !shard.equals(Shard.WHOLE))) {
      throw new RefusedException("--endless and --shard are for generated orders, not for --from.");
    }
    RecordSource source =
        file.orElseGet(() -> traffic.source(pipeline.load(), connection, registry, shard, endless));
    SendSettings settings =
        new SendSettings(
            connection, topic, partitions, append, traffic.rateProfile(), traffic.duration);
    ofDataSet
        .or(() -> traffic.catalog.writeIfNeeded(pipeline, TableOptions.dataFolder()))
        .map(written -> ShellCommand.of("enrich", List.of("--pipeline", written.toString())))
        .ifPresent(
            enrich ->
                tell("These orders have a pipeline of their own. Enrich them with: " + enrich));
    StopSignal stop = stopOnSignal();
    SendProgress sent;
    try (Console console = new Console(err())) {
      SendView view = new SendView(console);
      console.show(view::lines);
      sent = TransactionalProducer.send(settings, source, view, stop);
    }
    ProduceOutput output = new ProduceOutput(topic, sent, file.isPresent());
    boolean cutShort = stop.isRaised() && SendView.hasEnd(sent) && sent.sent() < sent.total();
    print(json.choose(output::json, () -> output.lines(cutShort)));
    return ExitCode.of(!cutShort);
  }
}
