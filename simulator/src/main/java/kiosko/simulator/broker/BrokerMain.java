package kiosko.simulator.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.io.PrintStream;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kiosko.schemas.failure.Causes;
import kiosko.simulator.process.ChildProcess;
import kiosko.tables.storage.FolderLock;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import org.slf4j.LoggerFactory;

/**
 * The broker's own process. Its one line of output is {@link #READY}, or why it could not start.
 */
public final class BrokerMain {
  static final String READY = "ready";

  private static final Duration LONGEST_SHUTDOWN = Duration.ofSeconds(8);

  private BrokerMain() {}

  /** Takes the properties file and the cluster's id. */
  public static void main(String[] arguments) {
    CountDownLatch parentEnded = new CountDownLatch(1);
    CompletableFuture<KafkaRaftServer> started = new CompletableFuture<>();
    ChildProcess.whenParentEnds(
        () -> {
          parentEnded.countDown();
          if (started.isDone()) {
            LockSupport.parkNanos(LONGEST_SHUTDOWN.toNanos());
          }
          Runtime.getRuntime().halt(0);
        });
    Path file = Path.of(arguments[0]);
    try (FolderLock alive =
        FolderLock.tryAcquire(file.resolveSibling(EmbeddedBroker.PROCESS_LOCK)).orElseThrow()) {
      KafkaRaftServer server = start(file, arguments[1]);
      started.complete(server);
      System.out.println(READY);
      parentEnded.await();
      server.shutdown();
      Runtime.getRuntime().halt(0);
    } catch (Exception e) {
      LoggerFactory.getLogger(BrokerMain.class).error("The broker failed", e);
      System.out.println(Causes.reason(e));
      Runtime.getRuntime().halt(1);
    }
  }

  private static KafkaRaftServer start(Path file, String clusterId) throws Exception {
    Properties properties = new Properties();
    try (Reader reader = Files.newBufferedReader(file)) {
      properties.load(reader);
    }
    String logs = properties.getProperty("log.dirs");
    if (Files.notExists(Path.of(logs, "meta.properties"))) {
      new Formatter()
          .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
          .setNodeId(Integer.parseInt(properties.getProperty("node.id")))
          .setClusterId(clusterId)
          .addDirectory(logs)
          .setMetadataLogDirectory(logs)
          .setControllerListenerName("CONTROLLER")
          .setReleaseVersion(MetadataVersion.latestProduction())
          .run();
    }
    KafkaRaftServer server =
        new KafkaRaftServer(KafkaConfig.fromProps(properties, false), Time.SYSTEM);
    server.startup();
    return server;
  }
}
