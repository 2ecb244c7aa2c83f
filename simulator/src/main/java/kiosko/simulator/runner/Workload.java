package kiosko.simulator.runner;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.rate.RateProfile;
import kiosko.producer.send.PositionFollower;
import kiosko.producer.send.SendSettings;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.process.ManagedProcess;
import org.jspecify.annotations.Nullable;

/** The input of a simulation: its broker, its producer, and its pipeline and dimension files. */
public final class Workload implements AutoCloseable {
  public static final String TOPIC = "orders";

  private static final RateProfile TRICKLE = RateProfile.steady(20);

  final Scenario scenario;
  final RunContext context;
  final EmbeddedBroker broker;
  private final Path pipeline;
  private final TopicAdmin admin;
  private final KafkaConnection producerConnection;
  private final PositionFollower position;
  private @Nullable ManagedProcess producer;
  private long producerLimit;
  private long reserveLimit;
  private boolean trickling;

  /** Starts the broker, but sends nothing yet. */
  public Workload(Scenario scenario, Map<String, String> producerProperties, RunContext context) {
    Path folder = context.folder();
    this.scenario = scenario;
    this.context = context;
    this.pipeline =
        CatalogFiles.write(
            scenario.dataSet().kind(),
            scenario.dataSet().catalog(),
            TOPIC,
            folder.resolve("pipeline"));
    // A job may stamp its records with the orders' own times, which retention would take for old.
    this.broker = EmbeddedBroker.start(folder, 0, Map.of("log.retention.ms", "-1"));
    this.admin = new TopicAdmin(broker.connection());
    this.producerConnection =
        new KafkaConnection(broker.connection().bootstrapServers(), producerProperties);
    admin.ensure(TOPIC, SendSettings.DEFAULT_PARTITIONS, Map.of());
    this.position = new PositionFollower(admin, TOPIC);
  }

  public TopicAdmin admin() {
    return admin;
  }

  /** The pipeline file. The dimension files are beside it. */
  public Path pipeline() {
    return pipeline;
  }

  /**
   * Sends at the scenario's rate until the topic has {@code limit} orders. Further orders, up to
   * {@code reserveLimit}, are a reserve for a fault that needs orders in flight.
   */
  void send(long limit, long reserveLimit) {
    this.reserveLimit = reserveLimit;
    startProducer(limit, scenario.rate());
    trickling = false;
  }

  /** Sends a few orders a second until the topic has {@code limit} orders. */
  void trickle(long limit) {
    startProducer(limit, TRICKLE);
    trickling = true;
  }

  /** Starts to trickle the reserve if the producer has finished. It does not block. */
  public void keepOrdersComing() {
    if (!trickling && !isSending()) {
      trickle(reserveLimit);
    }
  }

  /** Trickles the reserve, and waits for its first orders. False if there is no reserve. */
  @CanIgnoreReturnValue
  public boolean awaitTrickle() {
    if (reserveLimit == 0) {
      return false;
    }
    trickle(reserveLimit);
    long before = ordersSent();
    while (isSending() && ordersSent() == before) {
      context.sleep(Duration.ofMillis(30));
    }
    return true;
  }

  /** Lets it commit what it has sent. */
  public void stopProducer() {
    Optional.ofNullable(producer).ifPresent(ManagedProcess::stop);
    producer = null;
  }

  /** Returns the orders that it had committed; empty if it had no more to send. */
  OptionalLong killAndRestartProducer() {
    if (!isSending()) {
      return OptionalLong.empty();
    }
    requireNonNull(producer).kill();
    long sent = ordersSent();
    producer.start();
    return sent < producerLimit ? OptionalLong.of(sent) : OptionalLong.empty();
  }

  boolean isSending() {
    return producer != null && producer.isRunning();
  }

  boolean isSendingAtFullRate() {
    return isSending() && !trickling;
  }

  /** Counts committed orders only. Any thread may ask. */
  long ordersSent() {
    return position.sent();
  }

  /** Present if the producer has failed. Throws if the broker has. */
  public Optional<String> failure() {
    broker.requireAlive();
    return Optional.ofNullable(producer).flatMap(process -> process.failure(true));
  }

  @Override
  public void close() {
    try (broker;
        admin;
        position) {
      stopProducer();
    }
  }

  private void startProducer(long limit, RateProfile rate) {
    stopProducer();
    producerLimit = limit;
    Path log = context.folder().resolve("producer.log");
    ProducerMain.Settings settings =
        new ProducerMain.Settings(
            producerConnection, scenario.dataSet(), limit, rate, scenario.timedByClock());
    producer =
        new ManagedProcess("producer", ProducerMain.command(settings, log), log, context.time());
    producer.start();
  }
}
