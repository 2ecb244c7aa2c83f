package kiosko.simulator.broker;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import kiosko.core.failure.Causes;
import kiosko.core.file.FolderLock;
import kiosko.core.time.Time;
import kiosko.simulator.process.ChildProcess;
import org.slf4j.LoggerFactory;

/**
 * The broker's own process. Its one line of output is {@link #READY}, or why it could not start.
 */
public final class BrokerMain {
  static final String READY = "ready";

  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(8);

  private BrokerMain() {}

  /** Takes the properties file and the cluster's id. */
  public static void main(String[] arguments) {
    CountDownLatch parentEnded = new CountDownLatch(1);
    AtomicBoolean started = new AtomicBoolean();
    ChildProcess.whenParentEnds(
        () -> {
          parentEnded.countDown();
          if (started.get()) {
            Time.SYSTEM.sleep(SHUTDOWN_TIMEOUT);
          }
          Runtime.getRuntime().halt(0);
        });
    Path file = Path.of(arguments[0]);
    try (FolderLock alive =
            FolderLock.tryAcquire(file.resolveSibling(EmbeddedBroker.PROCESS_LOCK)).orElseThrow();
        KafkaNode node = new KafkaNode(read(file), arguments[1])) {
      started.set(true);
      System.out.println(READY);
      parentEnded.await();
    } catch (Exception e) {
      LoggerFactory.getLogger(BrokerMain.class).error("The broker failed", e);
      System.out.println(Causes.reason(e));
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  private static Properties read(Path file) throws IOException {
    Properties properties = new Properties();
    try (Reader reader = Files.newBufferedReader(file)) {
      properties.load(reader);
    }
    return properties;
  }
}
