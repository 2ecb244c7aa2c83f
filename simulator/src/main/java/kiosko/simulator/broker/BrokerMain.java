package kiosko.simulator.broker;

import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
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
    // In a user's tests, their own logging may print to standard output, which nobody goes on
    // reading.
    PrintStream parent = System.out;
    System.setOut(System.err);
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
    Path lock = Path.of(arguments[0]).resolveSibling(EmbeddedBroker.PROCESS_LOCK);
    try (FolderLock alive = FolderLock.tryAcquire(lock).orElseThrow();
        KafkaNode node = new KafkaNode(KafkaNode.readProperties(arguments[0]), arguments[1])) {
      started.set(true);
      parent.println(READY);
      parentEnded.await();
    } catch (Exception e) {
      LoggerFactory.getLogger(BrokerMain.class).error("The broker failed", e);
      parent.println(Causes.reason(e));
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }
}
