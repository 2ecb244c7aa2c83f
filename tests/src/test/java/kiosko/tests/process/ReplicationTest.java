package kiosko.tests.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.audit.Audit;
import kiosko.audit.AuditSettings;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.Shard;
import kiosko.producer.rate.RateProfile;
import kiosko.producer.send.GeneratedSource;
import kiosko.producer.send.SendObserver;
import kiosko.producer.send.SendProgress;
import kiosko.producer.send.SendSettings;
import kiosko.producer.send.TransactionalProducer;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.verdict.Verdict;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestPorts;
import kiosko.tests.fixture.TestSpark;
import kiosko.tests.fixture.Waiting;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ReplicationTest {
  private static final int ORDERS = 12_000;
  private static final DataSet DATA =
      DataSet.of(42, Catalog.KIOSKO, new Dirt(0.01, 0.01, 0.01, 0, 0.01));

  @AutoClose private final Shop shop = new Shop(0);
  private final List<EmbeddedBroker> brokers = new ArrayList<>();
  private final AtomicBoolean jobHasCommitted = new AtomicBoolean();

  @AfterEach
  void killBrokers() {
    brokers.stream().filter(EmbeddedBroker::isAlive).forEach(EmbeddedBroker::kill);
    brokers.forEach(EmbeddedBroker::close);
  }

  @Test
  void fourShardsSendExactlyWhatOneProducerWouldThroughTheLossOfALeader() throws Exception {
    KafkaConnection kafka = startThreeBrokers();
    try (TopicAdmin topics = new TopicAdmin(kafka);
        Admin admin = Admin.create(kafka.config(Map.of(), Map.of()))) {
      topics.ensure(shop.topic, 6, Map.of());
      shop.startJob(run -> run.kafka = kafka);
      SendSettings rateLimited =
          new SendSettings(
              kafka,
              shop.topic,
              6,
              false,
              new RateProfile(200, RateProfile.Shape.STEADY, 60),
              null);
      // Otherwise all orders could be sent before a slow job has started and the leader is killed.
      SendObserver waitsForTheJob =
          new SendObserver() {
            @Override
            public void committed(SendProgress progress) {
              if (progress.sent() > ORDERS / 20) {
                Waiting.until(jobHasCommitted::get);
              }
            }
          };
      List<Background<SendProgress>> shards =
          IntStream.rangeClosed(1, 4)
              .mapToObj(
                  number ->
                      new Background<>(
                          "shard",
                          () ->
                              TransactionalProducer.send(
                                  rateLimited,
                                  new GeneratedSource(DATA, ORDERS, new Shard(number, 4), null),
                                  waitsForTheJob,
                                  new StopSignal())))
              .toList();
      shop.await(() -> shop.counts().enriched() > 0);

      TopicPartitionInfo partition =
          admin
              .describeTopics(List.of(shop.topic))
              .allTopicNames()
              .get()
              .get(shop.topic)
              .partitions()
              .get(0);
      assertThat(partition.replicas()).hasSize(3);
      jobHasCommitted.set(true);
      brokers.get(partition.leader().id() - 1).kill();
      assertThat(shards).noneMatch(Background::isDone);
      shards.forEach(Background::rethrow);

      Waiting.until(
          () -> topics.require(shop.topic).stable().reaches(topics.endOffsets(shop.topic)));
      Verdict verdict =
          Audit.run(
              AuditSettings.of(kafka, shop.topic, shop.out, TestSpark.SETTINGS), progress -> {});
      assertThat(verdict.ok()).as("%s", verdict).isTrue();
      assertThat(verdict.counts().enriched()).isEqualTo(ORDERS);
      try (Shop alone = new Shop(1)) {
        alone.produce(new GeneratedSource(DATA, ORDERS, Shard.WHOLE, null));
        assertThat(sorted(TestKafka.committedRecords(topics, shop.topic)))
            .isEqualTo(sorted(TestKafka.committedRecords(alone.topic)));
      }
    }
  }

  private KafkaConnection startThreeBrokers() {
    List<Integer> ports = Stream.generate(TestPorts::reserve).limit(6).toList();
    String voters =
        IntStream.range(0, 3)
            .mapToObj(i -> (i + 1) + "@127.0.0.1:" + ports.get(3 + i))
            .collect(joining(","));
    String clusterId = Uuid.randomUuid().toString();
    for (int i = 0; i < 3; i++) {
      brokers.add(
          EmbeddedBroker.prepare(
              Project.scratch("node"),
              ports.get(i),
              clusterId,
              Map.of(
                  "node.id", Integer.toString(i + 1),
                  "listeners",
                      format(
                          "PLAINTEXT://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d",
                          ports.get(i), ports.get(3 + i)),
                  "controller.quorum.voters", voters,
                  "default.replication.factor", "3",
                  "min.insync.replicas", "2",
                  "transaction.state.log.replication.factor", "3",
                  "transaction.state.log.min.isr", "2",
                  "transaction.state.log.num.partitions", "3")));
    }
    brokers.stream()
        .map(
            broker ->
                new Background<>(
                    "start",
                    () -> {
                      broker.start();
                      return broker;
                    }))
        .toList()
        .forEach(Background::rethrow);
    return KafkaConnection.to(
        brokers.stream()
            .map(broker -> broker.connection().bootstrapServers())
            .collect(joining(",")));
  }

  private static List<String> sorted(List<ConsumerRecord<byte[], byte[]>> records) {
    return records.stream()
        .map(record -> new String(record.key(), UTF_8) + Arrays.toString(record.value()))
        .sorted()
        .toList();
  }
}
