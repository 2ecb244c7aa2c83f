package kiosko.simulator.broker;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.io.OutputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import kiosko.core.Limits;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a single Kafka node, broker and controller in one, that listens on loopback
 * alone.
 */
final class BrokerConfig {
  private static final String FIXED =
      """
      process.roles=broker,controller
      node.id=1
      controller.listener.names=CONTROLLER
      inter.broker.listener.name=PLAINTEXT
      listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT
      num.partitions=12
      offsets.topic.num.partitions=1
      offsets.topic.replication.factor=1
      transaction.state.log.num.partitions=1
      transaction.state.log.replication.factor=1
      transaction.state.log.min.isr=1
      share.coordinator.state.topic.replication.factor=1
      share.coordinator.state.topic.min.isr=1
      group.initial.rebalance.delay.ms=0
      transaction.abort.timed.out.transaction.cleanup.interval.ms=2000
      log.cleaner.dedupe.buffer.size=16777216
      socket.send.buffer.bytes=-1
      socket.receive.buffer.bytes=-1
      # A killed broker can register again only once its session has expired.
      broker.heartbeat.interval.ms=500
      broker.session.timeout.ms=6000
      """;

  private BrokerConfig() {}

  static void write(
      Path file,
      int port,
      int controllerPort,
      EmbeddedBroker.@Nullable ProxiedListener proxied,
      Map<String, String> overrides)
      throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(FIXED));
    properties.setProperty("log.dirs", file.resolveSibling("data").toString());
    String listeners =
        format("PLAINTEXT://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d", port, controllerPort);
    properties.setProperty("listeners", listeners);
    if (proxied != null) {
      properties.setProperty("listeners", listeners + ",PROXIED://127.0.0.1:" + proxied.port());
      properties.setProperty(
          "advertised.listeners",
          format("PLAINTEXT://127.0.0.1:%d,PROXIED://127.0.0.1:%d", port, proxied.proxyPort()));
    }
    properties.setProperty("controller.quorum.voters", "1@127.0.0.1:" + controllerPort);
    properties.setProperty(
        "message.max.bytes", Integer.toString(Limits.MAX_RECORD_BYTES + (1 << 20)));
    overrides.forEach(properties::setProperty);
    try (OutputStream out = Files.newOutputStream(file)) {
      properties.store(out, "Written again at every start");
    }
  }
}
