package kiosko.cli.option;

import java.nio.file.Path;
import java.util.Map;
import kiosko.schemas.kafka.KafkaConnection;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How to reach Kafka. */
public final class KafkaOptions {
  @Option(
      names = "--bootstrap-server",
      paramLabel = "HOST:PORT",
      defaultValue = "${env:KIOSKO_BOOTSTRAP_SERVERS:-localhost:9092}",
      description = "Kafka's address. Default: ${DEFAULT-VALUE}.")
  String bootstrapServer;

  @Option(
      names = "--command-config",
      paramLabel = "FILE",
      description = "Kafka client properties, as for SASL and TLS.")
  @Nullable Path commandConfig;

  public KafkaConnection connection() {
    return new KafkaConnection(
        bootstrapServer,
        commandConfig == null ? Map.of() : KafkaConnection.readProperties(commandConfig));
  }
}
