package kiosko.simulator.runner;

import com.google.common.io.Closer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.send.Position;
import kiosko.producer.send.PositionFollower;
import kiosko.producer.send.SendSettings;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.process.ManagedProcess;
import kiosko.simulator.proxy.JobTraffic;
import kiosko.simulator.proxy.KafkaProxy;
import org.apache.commons.io.function.Uncheck;

/**
 * The input of a simulation: its broker, the proxy through which the job reaches that, its
 * producer, and its pipeline and dimension files.
 */
public final class Workload implements AutoCloseable {
  private static final String OWN_TOPIC = "orders";

  private static final Map<String, String> BROKER_SETTINGS =
      Map.of(
          // A job may stamp its records with the orders' own times, which retention would take for
          // old.
          "log.retention.ms",
          "-1",
          // A dead member cannot be removed from such a group, so it expires soon.
          "group.streams.min.session.timeout.ms",
          "12000",
          "group.streams.session.timeout.ms",
          "12000");

  public final KafkaProxy proxy;
  public final JobTraffic traffic;
  final Scenario scenario;
  final RunContext context;
  final EmbeddedBroker broker;
  final DeadCopies deadCopies;
  private final Path pipeline;
  private final String topic;
  private final TopicAdmin admin;
  private final PositionFollower position;
  private final RangeReader<byte[]> reader;
  private final Path limitFile;
  private final ManagedProcess producer;
  private final Closer resources = Closer.create();

  /** Starts the broker, but sends nothing yet. */
  public Workload(Scenario scenario, Map<String, String> producerProperties, RunContext context)
      throws IOException {
    Path folder = context.folder();
    UserInput input = scenario.input();
    this.scenario = scenario;
    this.context = context;
    this.topic = input == null ? OWN_TOPIC : input.load().pipeline().topic();
    this.pipeline =
        input == null
            ? CatalogFiles.write(
                scenario.dataSet().kind(),
                scenario.dataSet().catalog(),
                topic,
                folder.resolve("pipeline"))
            : Path.of(input.pipeline());
    if (scenario.publishes()) {
      Files.writeString(pipeline, "publish: {topic: enriched}\n", StandardOpenOption.APPEND);
    }
    try {
      this.proxy = new KafkaProxy(context.time());
      resources.register(proxy::close);
      this.broker = EmbeddedBroker.startBehind(proxy.port(), folder, BROKER_SETTINGS);
      resources.register(broker::close);
      this.admin = new TopicAdmin(broker.connection());
      resources.register(admin::close);
      this.traffic =
          new JobTraffic(
              admin.ensure(topic, SendSettings.DEFAULT_PARTITIONS, Map.of()), context.time());
      proxy.start(broker.portBehindProxy(), traffic);
      this.deadCopies = new DeadCopies(broker.connection(), traffic);
      resources.register(deadCopies::close);
      this.position = new PositionFollower(admin, topic);
      resources.register(position::close);
      this.reader = RangeReader.committed(broker.connection(), topic);
      resources.register(reader::close);
    } catch (RuntimeException e) {
      try (resources) {
        throw e;
      }
    }
    this.limitFile = folder.resolve("producer.limit");
    Path log = folder.resolve("producer.log");
    ProducerMain.Settings settings =
        new ProducerMain.Settings(
            new KafkaConnection(broker.connection().bootstrapServers(), producerProperties),
            topic,
            scenario.dataSet(),
            input,
            scenario.orders(),
            scenario.rate(),
            scenario.timedByClock(),
            limitFile.toString());
    this.producer =
        new ManagedProcess("producer", ProducerMain.command(settings, log), log, context.time());
  }

  /** It reaches the broker directly, so no fault of the network touches it. */
  public TopicAdmin admin() {
    return admin;
  }

  public String topic() {
    return topic;
  }

  /** Whether they are Kiosko's own, which the audit can generate again. */
  public boolean hasOwnOrders() {
    return scenario.input() == null;
  }

  public Path pipeline() {
    return pipeline;
  }

  /** Whether the input has a committed record there. Any thread may ask. */
  public synchronized boolean hasRecords(List<OffsetRange> ranges) {
    return ranges.stream().anyMatch(reader::hasRecords);
  }

  /** As {@link #release}, for the first time. */
  void startProducer(long limit) {
    release(limit);
    producer.start();
  }

  /**
   * Sends at the scenario's rate until the topic has {@code limit} orders, and then only a few a
   * second.
   */
  void release(long limit) {
    Path next = limitFile.resolveSibling("producer.limit.next");
    Uncheck.run(
        () ->
            Files.move(
                Files.writeString(next, Long.toString(limit)),
                limitFile,
                StandardCopyOption.ATOMIC_MOVE));
  }

  /** Lets it commit what it has sent. */
  void stopProducer() {
    producer.stop();
  }

  /** False if it had no more to send. */
  boolean killAndRestartProducer() {
    if (!isSending()) {
      return false;
    }
    producer.kill();
    long sent = ordersSent();
    producer.start();
    return sent < scenario.orders();
  }

  public boolean isSending() {
    return producer.isRunning();
  }

  /** Counts committed orders only. Any thread may ask. */
  long ordersSent() {
    return position.latest().map(Position::sent).orElse(0L);
  }

  /** The producer that made the last commit; empty before the first. */
  Optional<String> lastCommitter() {
    return position.latest().map(latest -> latest.claim().owner());
  }

  /** Present if the producer has failed. Throws if the broker has. */
  Optional<String> failure() {
    broker.requireAlive();
    return producer.failure(true);
  }

  @Override
  public void close() {
    // The proxy first, so that no thread of it still uses the others.
    try (resources;
        proxy) {
      stopProducer();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
