package kiosko.simulator.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import kafka.server.BrokerServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.server.Server$;
import kafka.server.SharedServer;
import kafka.server.StandardFaultHandlerFactory;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.metadata.bootstrap.BootstrapMetadata;
import org.apache.kafka.metadata.properties.MetaPropertiesEnsemble;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.raft.QuorumConfig;
import org.apache.kafka.server.ServerSocketFactory;
import org.apache.kafka.server.common.MetadataVersion;
import org.slf4j.LoggerFactory;
import scala.Tuple2;

/** Kafka's controller and broker in this process, put together from its internal classes. */
final class KafkaNode implements AutoCloseable {
  private final ControllerServer controller;
  private final BrokerServer broker;

  KafkaNode(Properties properties, String clusterId) throws Exception {
    KafkaConfig config = KafkaConfig.fromProps(properties, false);
    formatIfNew(properties.getProperty("log.dirs"), config.nodeId(), clusterId);
    Tuple2<MetaPropertiesEnsemble, BootstrapMetadata> stored =
        KafkaRaftServer.initializeLogDirs(config, LoggerFactory.getLogger(KafkaNode.class), "");
    SharedServer shared =
        new SharedServer(
            config,
            stored._1(),
            Time.SYSTEM,
            Server$.MODULE$.initializeMetrics(
                config, Time.SYSTEM, stored._1().clusterId().orElseThrow()),
            CompletableFuture.completedFuture(
                QuorumConfig.parseVoterConnections(config.quorumConfig().voters())),
            List.of(),
            new StandardFaultHandlerFactory(),
            ServerSocketFactory.INSTANCE);
    this.broker = new BrokerServer(shared);
    this.controller = new ControllerServer(shared, KafkaRaftServer.configSchema(), stored._2());
    controller.startup();
    awaitFencingOfOldIncarnation(config.nodeId());
    broker.startup();
  }

  /**
   * Kafka's own start-up does not wait here. After a kill, the broker then resumes its unfinished
   * transactions just as the controller fences its old incarnation, finds their partitions without
   * a leader, and drops their markers (KAFKA-20734): an aborted record gets committed, or the
   * reverse.
   */
  private void awaitFencingOfOldIncarnation(int node) {
    while (controller.metadataCache().currentImage().isEmpty()
        || controller.metadataCache().hasAliveBroker(node)) {
      Time.SYSTEM.sleep(20);
    }
  }

  private static void formatIfNew(String logs, int node, String clusterId) throws Exception {
    if (Files.notExists(Path.of(logs, "meta.properties"))) {
      new Formatter()
          .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
          .setNodeId(node)
          .setClusterId(clusterId)
          .addDirectory(logs)
          .setMetadataLogDirectory(logs)
          .setControllerListenerName("CONTROLLER")
          .setReleaseVersion(MetadataVersion.latestProduction())
          .run();
    }
  }

  static Properties readProperties(String file) throws IOException {
    return Utils.loadProps(file);
  }

  @Override
  public void close() {
    broker.shutdown();
    controller.shutdown();
  }
}
