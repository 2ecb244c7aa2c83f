package kiosko.tests.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.audit.Audit;
import kiosko.audit.AuditSettings;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.core.time.StopSignal;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.wire.JsonTree;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.CommitPoint;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestPorts;
import kiosko.tests.fixture.TestSpark;
import kiosko.tests.fixture.Waiting;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.yaml.snakeyaml.Yaml;

@Tag("slow")
class BrokerTest {
  private final Path folder = Project.scratch("broker");

  @Test
  void theBrokerDiesWithItsParentAndKeepsOthersOffItsPortAndFolder() {
    int port = TestPorts.reserve();
    ProcessHandle child;
    try (Cli broker = Cli.start(folder, "broker", "--port", port)) {
      broker.awaitOutput("Kafka is ready at 127.0.0.1:" + port);
      child = broker.process().children().findFirst().orElseThrow();

      assertThat(Cli.run(folder, "broker", "--port", port, "--dir", "other").expect(1).err())
          .hasLineCount(1)
          .contains("Port " + port + " is in use");
      assertThat(Cli.run(folder, "broker", "--port", 0).expect(2).err())
          .hasLineCount(1)
          .contains("Another broker is using");
    }
    Waiting.until(() -> !child.isAlive() || child.info().command().isEmpty());
  }

  @Test
  void aTransactionThatWasCommittingWhenTheBrokerWasKilledIsCompleted() {
    try (EmbeddedBroker broker = EmbeddedBroker.start(folder, 0)) {
      assertCommitSurvives(broker.connection(), broker::kill, broker::start);
    }
  }

  @Test
  void theComposeBrokerCompletesACommitAfterAKillAndShutsDownCleanly() {
    int port = TestPorts.reserve();
    Map<String, String> environment = composeEnvironment(port);
    Deque<Cli> runs = new ArrayDeque<>();
    Runnable start =
        () -> {
          runs.push(
              new Cli(
                  Project.JAVA,
                  folder,
                  environment,
                  Cli.QUICK_JVM,
                  "-Xmx512m",
                  "-cp",
                  Project.PACKAGE.resolve("lib/kiosko.jar"),
                  "kiosko.simulator.broker.ContainerBroker"));
          runs.element().awaitOutput("Kafka is ready");
        };
    try {
      start.run();
      assertCommitSurvives(
          KafkaConnection.to("127.0.0.1:" + port), () -> runs.element().close(), start);

      runs.element().stop().expect(143);
      assertThat(folder.resolve("data/.kafka_cleanshutdown")).exists();
    } finally {
      runs.forEach(Cli::close);
    }
  }

  @Test
  void aRunningJobRefusesRecordsThatABrokerHasLostAndReplaced() throws IOException {
    try (EmbeddedBroker broker = EmbeddedBroker.start(folder, 0);
        Shop shop = new Shop(0)) {
      try (TopicAdmin admin = new TopicAdmin(broker.connection())) {
        admin.ensure(shop.topic, 1, Map.of());
      }
      send(broker, shop.topic, "a", "b");
      // The job is paused meanwhile, so it never sees the topic while it is shorter.
      StopSignal replaced = new StopSignal();
      shop.startJob(
          run -> {
            run.kafka = broker.connection();
            run.atCommitPoint =
                point -> {
                  if (point == CommitPoint.ENRICHED_COMMITTED) {
                    replaced.pause(Duration.ofMinutes(3));
                  }
                };
          });
      shop.await(() -> shop.counts().enriched() == 2);

      broker.kill();
      try (Stream<Path> files = Files.walk(folder)) {
        Path segment = Path.of(shop.topic + "-0", "00000000000000000000.log");
        Files.write(
            files.filter(file -> file.endsWith(segment)).findFirst().orElseThrow(), new byte[0]);
      }
      broker.start();
      send(broker, shop.topic, "c", "d", "e");
      replaced.raise();

      assertThatThrownBy(() -> shop.await(() -> shop.counts().enriched() > 2))
          .hasMessageContaining("has another record at partition 0, offset 0");
    }
  }

  private static void send(EmbeddedBroker broker, String topic, String... ids) {
    try (KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(
            broker.connection().config(Map.of(), Map.of()),
            new ByteArraySerializer(),
            new ByteArraySerializer())) {
      for (String id : ids) {
        assertThat(producer.send(new ProducerRecord<>(topic, Orders.order(id))))
            .succeedsWithin(Duration.ofMinutes(1));
      }
    }
  }

  @Test
  void anUnreachableBrokerIsReportedInOneLine() {
    String nobody = "127.0.0.1:" + TestPorts.reserve();
    List<Cli> commands =
        Stream.of("produce", "enrich", "verify")
            .map(command -> Cli.start(folder, command, "--bootstrap-server", nobody))
            .toList();

    assertThat(commands)
        .allSatisfy(
            command ->
                assertThat(command.finish().expect(1).err())
                    .hasLineCount(1)
                    .startsWith("kiosko: Cannot reach Kafka at " + nobody));
  }

  /**
   * The outage lasts until both have noticed it, which is longer than every timeout of their
   * clients.
   */
  @Test
  void theJobAndTheProducerWaitOutAnOutageAndSaySo() {
    try (EmbeddedBroker broker = EmbeddedBroker.start(folder, 0);
        Shop shop = new Shop(0);
        Cli producer =
            Cli.start(
                folder,
                "produce",
                "--topic",
                shop.topic,
                "--bootstrap-server",
                broker.connection(),
                "--orders",
                6000,
                "--rate",
                200)) {
      shop.startJob(run -> run.kafka = broker.connection());
      shop.await(() -> shop.counts().enriched() > 0);

      broker.kill();
      shop.awaitNotice("Waiting for Kafka");
      producer.awaitOutput("Waiting for Kafka");
      broker.start();

      assertThat(producer.finish().expect(0).err()).contains("Kafka is back");
      Verdict verdict =
          Audit.run(
              AuditSettings.of(broker.connection(), shop.topic, shop.out, TestSpark.SETTINGS),
              progress -> {});
      assertThat(verdict.ok()).as("%s", verdict).isTrue();
      assertThat(verdict.counts()).isEqualTo(new Counts(6000, 0, 0, 0, 0));
    }
  }

  private static void assertCommitSurvives(KafkaConnection kafka, Runnable kill, Runnable start) {
    try (TopicAdmin admin = new TopicAdmin(kafka)) {
      // Many partitions, so that their markers are still being written.
      TopicState topic = admin.ensure("wide", 200, Map.of());
      KafkaProducer<byte[], byte[]> producer =
          new KafkaProducer<>(
              kafka.config(Map.of(), Map.of("transactional.id", "t")),
              new ByteArraySerializer(),
              new ByteArraySerializer());
      producer.initTransactions();
      producer.beginTransaction();
      topic
          .end()
          .partitions()
          .forEach(
              partition ->
                  assertThat(
                          producer.send(new ProducerRecord<>("wide", partition, null, new byte[1])))
                      .isNotNull());
      producer.commitTransaction();
      kill.run();
      producer.close(Duration.ZERO);
      start.run();

      await()
          .atMost(Duration.ofSeconds(30))
          .untilAsserted(
              () ->
                  assertThat(admin.require("wide").stable().byPartition().values())
                      .allMatch(end -> end >= 2));
    }
  }

  /** The settings in compose.yaml, moved to loopback and to this test's folder. */
  private Map<String, String> composeEnvironment(int port) {
    Object compose = new Yaml().load(Project.read(Project.ROOT.resolve("compose.yaml")));
    Map<String, String> environment = new HashMap<>();
    JsonTree.MAPPER
        .valueToTree(compose)
        .at("/services/kafka/environment")
        .forEachEntry((name, value) -> environment.put(name, value.asText()));
    String controller = "127.0.0.1:" + TestPorts.reserve();
    String listener = "CONTAINERS://127.0.0.1:" + port;
    environment.put("KAFKA_CONTROLLER_QUORUM_VOTERS", "1@" + controller);
    environment.put("KAFKA_LISTENERS", listener + ",CONTROLLER://" + controller);
    environment.put("KAFKA_ADVERTISED_LISTENERS", listener);
    environment.put("KAFKA_LOG_DIRS", folder.resolve("data").toString());
    return environment;
  }
}
