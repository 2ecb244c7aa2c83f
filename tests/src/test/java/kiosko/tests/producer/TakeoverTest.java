package kiosko.tests.producer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicState;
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
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.Waiting;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerInterceptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Which producer owns a run when two overlap. An interceptor pauses each one to force the race. */
class TakeoverTest {
  private static final Map<String, Run> RUNS = new ConcurrentHashMap<>();

  private final String topic = TestKafka.newTopicName();
  private final StopSignal stop = new StopSignal();

  /** One producer process, and what it does at two points of each transactional client's life. */
  private final class Run implements SendObserver {
    final AtomicInteger commits = new AtomicInteger();
    volatile Runnable beforeFencing = () -> {};
    volatile Runnable beforeSending = () -> {};
    Dirt dirt = Dirt.NONE;
    volatile Background<SendProgress> result;

    void start(long orders, Map<String, String> clientProperties) {
      String name = UUID.randomUUID().toString();
      RUNS.put(name, this);
      Map<String, String> properties = new HashMap<>(clientProperties);
      properties.putAll(Map.of("interceptor.classes", Hooks.class.getName(), "test.run", name));
      KafkaConnection kafka =
          new KafkaConnection(TestKafka.connection().bootstrapServers(), properties);
      result =
          new Background<>(
              "producer",
              () ->
                  TransactionalProducer.send(
                      new SendSettings(kafka, topic, 2, false, RateProfile.steady(100), null),
                      new GeneratedSource(
                          DataSet.of(42, Catalog.KIOSKO, dirt), orders, Shard.WHOLE, null),
                      this,
                      stop));
    }

    void start() {
      start(1_000_000, Map.of());
    }

    void awaitCommitOrEnd() {
      int before = commits.get();
      Waiting.until(() -> commits.get() > before || result.isDone());
    }

    @Override
    public void committed(SendProgress progress) {
      commits.incrementAndGet();
    }
  }

  /** Kafka gives the same setting to producers and consumers, so this must be both. */
  public static final class Hooks
      implements ProducerInterceptor<byte[], byte[]>, ConsumerInterceptor<byte[], byte[]> {
    private Run run;

    @Override
    public void configure(Map<String, ?> config) {
      if (config.containsKey("transactional.id")) {
        run = RUNS.get(String.valueOf(config.get("test.run")));
        run.beforeFencing.run();
      }
    }

    @Override
    public ProducerRecord<byte[], byte[]> onSend(ProducerRecord<byte[], byte[]> record) {
      if (run != null) {
        run.beforeSending.run();
      }
      return record;
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
      return records;
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void close() {}
  }

  @AfterEach
  void stopProducers() {
    stop.raise();
  }

  @Test
  void aFencedProducerStopsHoweverLongItsSuccessorTakesToCommit() {
    Run first = new Run();
    Run second = new Run();
    AtomicInteger commitsWhenFenced = new AtomicInteger(-1);
    first.start();
    first.awaitCommitOrEnd();
    second.beforeSending =
        once(
            () -> {
              commitsWhenFenced.set(first.commits.get());
              Waiting.until(
                  () -> first.result.isDone() || first.commits.get() > commitsWhenFenced.get() + 1);
            });

    second.start();
    second.awaitCommitOrEnd();

    // One commit may have been made, and not yet reported.
    assertThat(first.commits.get()).isLessThanOrEqualTo(commitsWhenFenced.get() + 1);
    assertThatThrownBy(first.result::rethrow).hasMessageContaining("taken over");
    stop.raise();
    assertSentOnce(second.result.get());
  }

  @Test
  void aProducerThatIsRecoveringWhenItsSuccessorStartsDoesNotTakeTheRunBack() throws Exception {
    Run first = new Run();
    Run second = new Run();
    first.start();
    first.awaitCommitOrEnd();
    AtomicInteger commitsWhenReplaced = new AtomicInteger(-1);
    first.beforeFencing =
        once(
            () -> {
              second.start();
              second.awaitCommitOrEnd();
              commitsWhenReplaced.set(first.commits.get());
            });

    try (Admin admin = Admin.create(TestKafka.connection().config(Map.of(), Map.of()))) {
      admin.fenceProducers(List.of("kiosko-" + topic + "-seed-42")).all().get();
    }
    Waiting.until(() -> commitsWhenReplaced.get() >= 0);
    first.awaitCommitOrEnd();

    assertThat(first.commits).hasValue(commitsWhenReplaced.get());
    assertThatThrownBy(first.result::rethrow).hasMessageContaining("taken over");
    second.awaitCommitOrEnd();
    stop.raise();
    assertSentOnce(second.result.get());
  }

  @Test
  void aProducerWhoseTransactionTimedOutResumes() {
    Run run = new Run();
    AtomicInteger clients = new AtomicInteger();
    run.beforeFencing = clients::incrementAndGet;
    run.beforeSending =
        () -> {
          // Its orders are in the log, and it stalls before it commits them.
          if (clients.get() == 1 && hasOpenTransaction()) {
            Waiting.until(() -> !hasOpenTransaction());
          }
        };

    run.start(200, Map.of("transaction.timeout.ms", "3000"));

    assertThat(run.result.get().sent()).isEqualTo(200);
    assertThat(clients).hasValueGreaterThan(1);
    assertSentOnce(run.result.get());
  }

  @Test
  void aPositionOfTheFirstReleaseIsResumed() {
    TopicState orders = TestKafka.admin().ensure(topic, 2, Map.of());
    String positions = TestKafka.admin().ensure(topic + "-kiosko-position", 1, Map.of()).name();
    String stored =
        Project.read(Project.ROOT.resolve("tests/src/test/resources/stored/1/position.json"))
            .replace("pruw3X_9RKKPIlnZomL1lg", orders.id());
    try (KafkaProducer<byte[], byte[]> producer = TestKafka.producer(Map.of())) {
      assertThat(
              producer.send(
                  new ProducerRecord<>(
                      positions, "seed-42".getBytes(UTF_8), stored.getBytes(UTF_8))))
          .succeedsWithin(Duration.ofMinutes(1));
    }
    Run run = new Run();
    run.dirt = new Dirt(0, 0.01, 0, 0, 0);

    run.start(600_005, Map.of());

    assertThat(run.result.get().sentBefore()).isEqualTo(600_000);
    assertThat(Set.copyOf(ids())).hasSize(5).contains("ORD-42-00600004");
  }

  private boolean hasOpenTransaction() {
    TopicState state = TestKafka.admin().require(topic);
    return !state.stable().reaches(state.end());
  }

  private void assertSentOnce(SendProgress progress) {
    assertThat(ids()).hasSize((int) progress.sent()).doesNotHaveDuplicates();
  }

  private List<String> ids() {
    TestKafka.awaitStable(topic);
    return TestKafka.committedRecords(topic).stream()
        .map(record -> new String(record.key(), UTF_8))
        .toList();
  }

  private static Runnable once(Runnable action) {
    AtomicBoolean done = new AtomicBoolean();
    return () -> {
      if (!done.getAndSet(true)) {
        action.run();
      }
    };
  }
}
