package kiosko.simulator.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.failure.Setting.DIR;
import static kiosko.core.failure.Setting.PORT;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.file.FolderLock;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.time.Time;
import kiosko.simulator.process.ChildProcess;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * A real Kafka node in a child process, which never outlives this one. Its data stays in its
 * folder.
 */
public final class EmbeddedBroker implements AutoCloseable {
  /** The subfolder in which a broker keeps its files. */
  public static final String FOLDER = ".kafka";

  static final String PROCESS_LOCK = "process";

  private static final Duration TIMEOUT = Duration.ofSeconds(15);

  /** No optimising compiler: the broker mostly moves bytes, and the job needs the cores more. */
  private static final List<String> JVM_OPTIONS =
      List.of("-Xmx768m", "-Xmn96m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");

  /** A second listener, whose clients are told to connect to a proxy in front of it. */
  record ProxiedListener(int port, int proxyPort) {}

  private final Path folder;
  private final FolderLock lock;
  private final List<ReservedPort> reserved = new ArrayList<>();
  private final int port;
  private final int controllerPort;
  private final String clusterId;
  private final Map<String, String> overrides;
  private @Nullable ProxiedListener proxied;
  private volatile @Nullable Process process;

  private EmbeddedBroker(Path dir, int port, String clusterId, Map<String, String> overrides) {
    this.folder = dir.toAbsolutePath().normalize().resolve(FOLDER);
    if (folder.toString().contains(",")) {
      throw new RefusedException(
          "Kafka cannot keep its log in %s, because of the comma. Choose another %s.", folder, DIR);
    }
    // The broker of a parent that was just killed may still be closing its files and its port.
    Stopwatch waited = Time.SYSTEM.stopwatch();
    while (!FolderLock.isHeld(folder)
        && FolderLock.isHeld(folder.resolve(PROCESS_LOCK))
        && waited.elapsed().compareTo(TIMEOUT) < 0) {
      Time.SYSTEM.sleep(Duration.ofMillis(100));
    }
    requireFree(port);
    Optional<FolderLock> acquired = FolderLock.tryAcquire(folder);
    if (acquired.isEmpty()) {
      throw new RefusedException(
          "Another broker is using %s. Stop it first, or choose another %s.", folder, DIR);
    }
    this.lock = acquired.get();
    this.port = port == 0 ? reservePort() : port;
    this.controllerPort = reservePort();
    this.clusterId = clusterId;
    this.overrides = overrides;
  }

  /** Returns once it serves. A port of zero takes any that is free. */
  public static EmbeddedBroker start(Path dir, int port) {
    return start(dir, port, Map.of());
  }

  public static EmbeddedBroker start(Path dir, int port, Map<String, String> overrides) {
    return startOrClose(prepare(dir, port, Uuid.randomUuid().toString(), overrides));
  }

  /** With a second listener, at {@link #portBehindProxy}, for the clients of a proxy. */
  public static EmbeddedBroker startBehind(int proxyPort, Path dir, Map<String, String> overrides) {
    EmbeddedBroker broker = prepare(dir, 0, Uuid.randomUuid().toString(), overrides);
    broker.proxied = new ProxiedListener(broker.reservePort(), proxyPort);
    return startOrClose(broker);
  }

  private static EmbeddedBroker startOrClose(EmbeddedBroker broker) {
    try {
      broker.start();
      return broker;
    } catch (RuntimeException e) {
      broker.close();
      throw e;
    }
  }

  /**
   * A node that is not yet started, with settings of its own, such as more listeners or a quorum.
   */
  public static EmbeddedBroker prepare(
      Path dir, int port, String clusterId, Map<String, String> overrides) {
    return new EmbeddedBroker(dir, port, clusterId, overrides);
  }

  /** Also starts it again, on the same port and data, after {@link #kill}. */
  public void start() {
    Path config = folder.resolve("server.properties");
    List<String> command =
        ChildProcess.javaCommand(
            JVM_OPTIONS, logFile(), BrokerMain.class, config.toString(), clusterId);
    try {
      BrokerConfig.write(config, port, controllerPort, proxied, overrides);
      Process started =
          new ProcessBuilder(command)
              .redirectError(ProcessBuilder.Redirect.appendTo(logFile().toFile()))
              .start();
      process = started;
      String line = started.inputReader(UTF_8).readLine();
      if (!BrokerMain.READY.equals(line)) {
        throw new RunFailedException(
            "The broker did not start: %s. See %s.",
            requireNonNullElse(line, "it exited"), logFile());
      }
    } catch (IOException e) {
      throw new RunFailedException(
          e, "Cannot start the broker in %s: %s.", folder, Causes.reason(e));
    }
  }

  public KafkaConnection connection() {
    return KafkaConnection.to("127.0.0.1:" + port);
  }

  public int portBehindProxy() {
    return requireNonNull(proxied).port();
  }

  public boolean isAlive() {
    Process current = process;
    return current != null && current.isAlive();
  }

  public void requireAlive() {
    if (!isAlive()) {
      throw new RunFailedException("The broker has stopped by itself. See %s.", logFile());
    }
  }

  public void kill() {
    ChildProcess.kill(requireNonNull(process));
  }

  @Override
  public void close() {
    try (lock) {
      Optional.ofNullable(process).ifPresent(child -> ChildProcess.end(child, TIMEOUT));
    } finally {
      reserved.forEach(ReservedPort::close);
    }
  }

  private int reservePort() {
    ReservedPort another = new ReservedPort();
    reserved.add(another);
    return another.number();
  }

  private static void requireFree(int port) {
    try {
      new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
    } catch (IOException e) {
      throw new RunFailedException(
          e,
          "Port %d is in use or not allowed (%s): stop what holds it, or choose another with %s.",
          port,
          Causes.reason(e),
          PORT);
    }
  }

  private Path logFile() {
    return folder.resolve("broker.log");
  }
}
