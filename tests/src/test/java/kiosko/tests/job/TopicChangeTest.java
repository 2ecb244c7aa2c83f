package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Futures;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.job.source.StartPoint;
import kiosko.producer.generate.Dirt;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.CommitLog;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestRegistry;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopicChangeTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void onlyCommittedRecordsCountAndAnOpenTransactionIsPending() {
    try (KafkaProducer<byte[], byte[]> producer =
        TestKafka.producer(Map.of("transactional.id", shop.topic))) {
      producer.initTransactions();
      begin(producer, "a", "b").commitTransaction();
      begin(producer, "x", "y", "z").abortTransaction();
      begin(producer, "c").commitTransaction();
      TestKafka.awaitStable(shop.topic);
      shop.enrich();
      assertThat(shop.enrichedRows("order_id")).containsExactly("a", "b", "c");

      begin(producer, "w").abortTransaction();
      TestKafka.awaitStable(shop.topic);
      shop.enrich();
      shop.assertVerified(new Counts(3, 0, 0, 0, 0));

      begin(producer, "d", "e");
      assertThat(shop.enrich().enriched()).isEqualTo(3);
      Verdict verdict = shop.verify();
      assertThat(verdict.pending()).isEqualTo(2);
      assertThat(verdict.ok()).isFalse();

      producer.commitTransaction();
      TestKafka.awaitStable(shop.topic);
      assertThat(shop.enrich().enriched()).isEqualTo(5);
    }
  }

  @Test
  void theJobWaitsForATopicThatDoesNotExistYet() {
    try (Shop early = new Shop(0)) {
      early.startJob();
      early.awaitNotice("Waiting for topic");
      early.produce(40, Dirt.NONE);
      early.awaitCounts(new Counts(40, 0, 0, 0, 0));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 5})
  void aRecreatedTopicIsRefusedWhetherShorterOrLonger(int orders) {
    shop.send(many(3, i -> order("old" + i)));
    shop.enrich();
    recreateWith(orders);

    assertThatThrownBy(shop::enrich)
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("recreated");
    assertThatThrownBy(shop::verify).hasMessageContaining("recreated");
  }

  @Test
  void aTopicRecreatedUnderARunningJobStopsIt() {
    shop.send(order("old"));
    shop.startJob();
    shop.awaitCounts(new Counts(1, 0, 0, 0, 0));
    recreateWith(5);

    assertThatThrownBy(() -> shop.await(() -> false)).hasMessageContaining("recreated");
    assertThat(shop.enrichedRows("order_id")).containsExactly("old");
  }

  /** As with a broker that has no topic ids, or one that lost its last records and grew again. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void otherRecordsAtTheOffsetsThatWereReadAreRefusedThoughTheIdIsTheSame(boolean enriched) {
    shop.send(many(3, i -> enriched ? order("old" + i) : garbage()));
    shop.enrich();
    recreateWith(5);
    CommitLog.set(shop, "topic_id", '"' + TestKafka.admin().require(shop.topic).id() + '"');

    assertThatThrownBy(shop::enrich)
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("another record at partition 0, offset 0", "new --out");
    assertThat(shop.verify().ok()).isFalse();
  }

  @Test
  void aRegistryThatWasReplacedIsNotAskedAboutTheLastRows() throws IOException {
    String plain = Project.read(shop.pipeline);
    try (TestRegistry retired = new TestRegistry()) {
      shop.write(
          "pipeline.yaml",
          plain.replace("format: avro", "format: confluent\nregistry: " + retired.url()));
      shop.produce(3, Dirt.NONE);
      shop.enrich();
    }
    shop.write("pipeline.yaml", plain);
    shop.send(order("plain"));

    assertThat(shop.enrich().enriched()).isEqualTo(4);
  }

  @Test
  void aBrokerThatGainsTopicIdsDoesNotLockTheJobOut() {
    shop.send(order("a"));
    shop.enrich();
    CommitLog.set(shop, "topic_id", '"' + Uuid.ZERO_UUID.toString() + '"');
    shop.assertVerified(new Counts(1, 0, 0, 0, 0));

    shop.enrich();
    assertThat(PinnedTables.lastRecord(shop.out).orElseThrow().state().consumed().topicId())
        .isEqualTo(TestKafka.admin().require(shop.topic).id());
  }

  @Test
  void theFolderOfOneTopicIsRefusedForAnother() {
    shop.enrich();
    String other = TestKafka.admin().ensure(TestKafka.newTopicName(), 1, Map.of()).name();

    assertThatThrownBy(() -> shop.enrich(run -> run.topic = other))
        .hasMessageContaining("holds the orders of topic " + shop.topic + ", not " + other);
  }

  @Test
  void recordsLostToRetentionStopTheJobUnlessTheUserSkipsThem() {
    shop.send(order("a"), order("b"));
    shop.enrich();
    shop.send(order("lost1"), order("lost2"), order("lost3"), order("c"));
    TestKafka.deleteRecordsBefore(shop.topic, 0, 5);

    assertThatThrownBy(shop::enrich)
        .hasMessageContainingAll("partition 0, offsets 2 to 4", "--skip-lost");
    assertThat(shop.verify().pending()).isEqualTo(4);

    shop.enrich(run -> run.skipLost = true);
    Verdict verdict = shop.verify();
    assertThat(
            List.of(
                verdict.records(),
                verdict.counts().enriched(),
                verdict.expired(),
                verdict.skipped()))
        .containsExactly(3L, 3L, 2L, 3L);
    assertThat(verdict.notes()).anyMatch(note -> note.contains("offsets 2 to 4"));
    assertThat(verdict.ok()).isTrue();
  }

  @Test
  void aFirstRunCanStartAtTheEndOrAtATimeAndStillPassesTheAudit() {
    shop.send(order("before"));
    shop.enrich(run -> run.start = StartPoint.LATEST);
    shop.send(order("after"));
    shop.enrich();
    shop.assertVerified(new Counts(1, 0, 0, 0, 0));
    assertThatThrownBy(() -> shop.enrich(run -> run.start = StartPoint.EARLIEST))
        .hasMessageContaining("was started at latest");

    Project.delete(shop.folder.resolve("out"));
    String second =
        Instant.ofEpochMilli(TestKafka.committedRecords(shop.topic).get(1).timestamp()).toString();
    shop.enrich(run -> run.start = StartPoint.parse(second, ZoneOffset.UTC));
    assertThat(shop.enrichedRows("order_id")).containsExactly("after");
  }

  private KafkaProducer<byte[], byte[]> begin(
      KafkaProducer<byte[], byte[]> producer, String... ids) {
    producer.beginTransaction();
    Stream.of(ids)
        .forEach(
            id -> Futures.getUnchecked(producer.send(new ProducerRecord<>(shop.topic, order(id)))));
    return producer;
  }

  private void recreateWith(int orders) {
    TestKafka.admin().delete(shop.topic);
    TestKafka.admin().ensure(shop.topic, 1, Map.of());
    shop.produce(orders, Dirt.NONE);
  }
}
