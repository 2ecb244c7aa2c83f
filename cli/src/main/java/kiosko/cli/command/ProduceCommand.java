package kiosko.cli.command;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.cli.console.Console;
import kiosko.cli.console.SendView;
import kiosko.cli.option.JsonOption;
import kiosko.cli.option.KafkaOptions;
import kiosko.cli.option.PipelineOptions;
import kiosko.cli.option.ReplayOptions;
import kiosko.cli.option.TableOptions;
import kiosko.cli.option.TrafficOptions;
import kiosko.cli.output.Figures;
import kiosko.cli.output.Json;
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
public final class ProduceCommand extends BaseCommand {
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
    LogFile.orTemporary();
    Pipeline loaded = pipeline.load().pipeline();
    KafkaConnection connection = kafka.connection();
    SchemaRegistry registry =
        SchemaRegistry.of(loaded, pipeline.topic(), connection.clientProperties()).orElse(null);
    Optional<RecordSource> file = replay.source(loaded, registry, traffic);
    if (file.isPresent() && (endless || !shard.equals(Shard.WHOLE))) {
      throw new RefusedException("--endless and --shard are for generated orders, not for --from.");
    }
    RecordSource source = file.orElseGet(() -> traffic.source(loaded, registry, shard, endless));
    SendSettings settings =
        new SendSettings(
            connection,
            pipeline.topic(),
            partitions,
            append,
            traffic.rateProfile(),
            traffic.duration());
    traffic
        .catalog()
        .writeIfNeeded(pipeline, TableOptions.dataFolder())
        .ifPresent(
            written ->
                tell(
                    "This world has its own dimensions. Enrich it with: "
                        + ShellCommand.of("enrich", List.of("--pipeline", written.toString()))));
    StopSignal stop = stopOnSignal();
    SendProgress sent;
    try (Console console = new Console(err())) {
      SendView view = new SendView(console);
      console.show(view::lines);
      sent = TransactionalProducer.send(settings, source, view, stop);
    }
    boolean cutShort = stop.isRaised() && SendView.hasEnd(sent) && sent.sent() < sent.total();
    print(json.choose(() -> asJson(sent), () -> summary(sent, file.isPresent(), cutShort)));
    return ExitCode.of(!cutShort);
  }

  private JsonNode asJson(SendProgress sent) {
    return Json.object()
        .put("topic", pipeline.topic())
        .put("sent", sent.sentNow())
        .put("total_sent", sent.sent())
        .put("seconds", sent.elapsed().toMillis() / 1000.0)
        .put("rate", Math.round(sent.rate()))
        .put("shortfall", sent.shortfall().orElse(0));
  }

  private List<String> summary(SendProgress sent, boolean fromFile, boolean cutShort) {
    String noun = fromFile ? "row" : "order";
    if (sent.sentNow() == 0 && sent.sent() >= sent.total()) {
      return List.of(
          format(
              "Nothing sent: topic %s already has %s of this run.",
              pipeline.topic(), counted(sent.sent(), noun)),
          fromFile
              ? "To send more, add rows at the end of the file, or give another."
              : "To send more, raise --orders, or choose another --seed.");
    }
    List<String> lines = new ArrayList<>();
    lines.add(
        format(
            "Sent %s to %s in %s (%,.0f a second)%s.",
            counted(sent.sentNow(), noun),
            pipeline.topic(),
            Figures.time(sent.elapsed()),
            sent.rate(),
            sent.sentBefore() == 0
                ? ""
                : format(", after the %,d sent before", sent.sentBefore())));
    sent.shortfall()
        .ifPresent(
            share ->
                lines.add(
                    format(
                        "That is %.1f%% short of the rate asked for: %,d were due.",
                        100 * share, sent.due())));
    if (cutShort) {
      lines.add(
          format(
              "Stopped with %,d to go. Run the same command to go on.",
              sent.total() - sent.sent()));
    }
    return lines;
  }
}
