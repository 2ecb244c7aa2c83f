package kiosko.simulator.fault;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.StopSignal;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.send.Position;
import kiosko.producer.send.Positions;
import kiosko.producer.send.SendSettings;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.process.ManagedProcess;
import org.jspecify.annotations.Nullable;

/**
 * The broker and the producer of one simulation, in a folder of its own, and the faults that strike
 * them.
 */
public final class Workload implements AutoCloseable {
  public static final String TOPIC = "orders";

  private final Simulation.Settings settings;
  private final Path folder;
  private final Path pipeline;
  private final EmbeddedBroker broker;
  private final TopicAdmin admin;
  private final TopicState topic;
  private @Nullable ManagedProcess producer;
  private long ordersToSend;

  public Workload(Simulation.Settings settings, Path folder) {
    this.settings = settings;
    this.folder = folder;
    this.pipeline = CatalogFiles.write(settings.catalog(), TOPIC, folder.resolve("pipeline"));
    // A job may stamp its records with the orders' own times, which retention would take for old.
    this.broker = EmbeddedBroker.start(folder, 0, Map.of("log.retention.ms", "-1"));
    this.admin = new TopicAdmin(broker.connection());
    this.topic = admin.ensure(TOPIC, SendSettings.DEFAULT_PARTITIONS, Map.of());
  }

  public TopicAdmin admin() {
    return admin;
  }

  public Path pipeline() {
    return pipeline;
  }

  /** A command of Kiosko's on this broker and pipeline, not yet started. */
  ManagedProcess kiosko(String name, String command, List<String> arguments) {
    List<String> shared =
        List.of(
            command,
            "--bootstrap-server",
            broker.connection().bootstrapServers(),
            "--pipeline",
            pipeline.toString());
    return new ManagedProcess(
        name,
        Stream.of(settings.kiosko(), shared, arguments).flatMap(List::stream).toList(),
        folder.resolve(name + ".log"));
  }

  /** Goes on with the run, until so many orders are sent. {@code changes} go over its options. */
  public void startProducer(long orders, String... changes) {
    stopProducer();
    ordersToSend = orders;
    producer =
        kiosko(
            "producer",
            "produce",
            Stream.of(settings.produceArguments(), List.of("--orders=" + orders), List.of(changes))
                .flatMap(List::stream)
                .toList());
    producer.start();
  }

  /** Lets it commit what it has sent. */
  public void stopProducer() {
    Optional.ofNullable(producer).ifPresent(ManagedProcess::close);
    producer = null;
  }

  public boolean isSending() {
    return producer != null && producer.isAlive();
  }

  public long ordersSent() {
    return new Positions(admin, TOPIC).read(topic).stream().mapToLong(Position::sent).sum();
  }

  /**
   * Returns the orders that it had committed; empty if it had finished, so that nothing was hit.
   */
  public OptionalLong killAndRestartProducer() {
    if (!isSending()) {
      return OptionalLong.empty();
    }
    requireNonNull(producer).kill();
    long sent = ordersSent();
    producer.start();
    return sent < ordersToSend ? OptionalLong.of(sent) : OptionalLong.empty();
  }

  /** Returns what happened, once the broker is back. */
  public String killAndRestartBroker(PlannedFault planned, StopSignal stop) {
    Duration away = requireNonNullElse(settings.outage(), planned.pause());
    broker.kill();
    stop.pause(away);
    broker.start();
    return format("kill -9, away for %.1f s", away.toMillis() / 1000.0);
  }

  /** Returns how many there are now. */
  public int addPartitions(PlannedFault planned) {
    int partitions = admin.require(TOPIC).partitions() + 1 + (int) (4 * planned.variety());
    admin.growTo(TOPIC, partitions);
    return partitions;
  }

  /** Why no more orders can flow, if none can. */
  public Optional<String> failure() {
    broker.requireAlive();
    return Optional.ofNullable(producer).flatMap(process -> process.failure(true));
  }

  @Override
  public void close() {
    try (broker;
        admin) {
      stopProducer();
    }
  }
}
