package kiosko.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.core.kafka.KafkaConnection;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How to reach Kafka. */
final class KafkaOptions {
  @Option(
      names = "--bootstrap-server",
      paramLabel = "HOST:PORT",
      description =
          "Kafka's address. Default: KIOSKO_BOOTSTRAP_SERVERS, the command config's, or localhost:9092.")
  @Nullable String bootstrapServer = System.getenv("KIOSKO_BOOTSTRAP_SERVERS");

  @Option(
      names = "--command-config",
      paramLabel = "FILE",
      description =
          "Kafka client properties, as for SASL and TLS. Jars in the folder KIOSKO_PLUGINS add login modules.")
  @Nullable Path commandConfig;

  /** The options as they were given, for a command that follows this one. */
  List<String> arguments() {
    return Stream.concat(
            Stream.ofNullable(bootstrapServer)
                .flatMap(address -> Stream.of("--bootstrap-server", address)),
            Stream.ofNullable(commandConfig)
                .flatMap(path -> Stream.of("--command-config", path.toString())))
        .toList();
  }

  KafkaConnection connection() {
    Map<String, String> properties =
        commandConfig == null ? Map.of() : KafkaConnection.readProperties(commandConfig);
    return new KafkaConnection(
        requireNonNullElse(
            bootstrapServer, properties.getOrDefault("bootstrap.servers", "localhost:9092")),
        properties);
  }
}
