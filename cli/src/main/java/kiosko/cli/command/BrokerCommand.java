package kiosko.cli.command;

import static kiosko.core.text.Text.format;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import kiosko.cli.output.Figures;
import kiosko.cli.output.Json;
import kiosko.core.failure.RefusedException;
import kiosko.core.time.StopSignal;
import kiosko.simulator.broker.EmbeddedBroker;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "broker",
    header = "Run a real single-node Kafka on loopback, until stopped.",
    footer = "  kiosko broker --port 9092")
final class BrokerCommand extends BaseCommand {
  @Option(names = "--port", paramLabel = "N", description = "Default: 9092. 0 takes any free port.")
  int port = 9092;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "It keeps its log in DIR/.kafka. Default: kiosko-data.")
  Path dir = TableOptions.dataFolder();

  @Mixin JsonOption json;

  @Override
  public Integer call() {
    if (port < 0 || port > 65_535) {
      throw new RefusedException("--port must be from 0 to 65535.");
    }
    StopSignal stop = stopOnSignal();
    try (EmbeddedBroker broker = EmbeddedBroker.start(dir, port)) {
      String address = broker.connection().bootstrapServers();
      String ready =
          format(
              "Kafka is ready at %s, with its data in %s. Ctrl-C stops it.",
              address, Figures.path(dir.resolve(EmbeddedBroker.FOLDER)));
      print(
          json.choose(() -> Json.object().put("bootstrap_server", address), () -> List.of(ready)));
      while (!stop.isRaised()) {
        broker.requireAlive();
        stop.pause(Duration.ofMillis(500));
      }
    }
    return ExitCode.OK;
  }
}
