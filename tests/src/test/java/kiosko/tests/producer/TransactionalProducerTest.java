package kiosko.tests.producer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.Waiting;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TransactionalProducerTest {
  @AutoClose private final Shop shop = new Shop(0);

  @Test
  void aCompleteRunSendsNothingAndSaysHowToSendMore() {
    assertThat(produce("--orders", 100).expect(0).out()).startsWith("Sent 100 orders");
    assertThat(produce("--orders", 100).expect(0).out())
        .contains("Nothing sent", "raise --orders", "--seed");
    assertThat(produce("--orders", 150).expect(0).out())
        .contains("Sent 50 orders", "after the 100 sent before");
    assertThat(produce("--orders", 10, "--seed", 7).expect(0).out()).startsWith("Sent 10 orders");

    assertThat(keys()).hasSize(160).doesNotHaveDuplicates();
    assertThat(TestKafka.admin().require(shop.topic).partitions()).isEqualTo(12);
  }

  @Test
  void aTopicWithAnotherProducersRecordsIsRefusedWithoutAppend() {
    produce("--orders", 10).expect(0);
    shop.send(Orders.order("theirs"));

    assertThat(produce("--orders", 20).expect(2).err()).contains("did not send", "--append");
    produce("--orders", 20, "--append").expect(0);
    produce("--orders", 30).expect(2);
    assertThat(keys()).hasSize(21);
  }

  @Test
  void anOrdinaryClientFileGivesTheAddressAndItsOwnTimeouts() {
    Path file =
        shop.write(
            "client.properties",
            "bootstrap.servers=" + TestKafka.connection() + "\nrequest.timeout.ms=60000\n");

    Cli.call("produce", "--command-config", file, "--topic", shop.topic, "--orders", 5).expect(0);
    assertThat(
            Cli.call(
                    "enrich",
                    "--once",
                    "--command-config",
                    file,
                    "--topic",
                    shop.topic,
                    "--out",
                    shop.out)
                .expect(0)
                .out())
        .contains("5 enriched");
  }

  @Test
  void aRecordThatKafkaWillNeverAcceptEndsTheRunWithTheCause() {
    TestKafka.admin().ensure(shop.topic, 1, Map.of("max.message.bytes", "80"));

    assertThat(produce("--orders", 1).expect(1).err())
        .hasLineCount(1)
        .contains("Kafka did not take the orders", "larger than", "Raise max.message.bytes");
  }

  @Test
  void aSeedCannotBeResumedWithOtherSharesOfBadRecords() {
    produce("--orders", 10).expect(0);

    assertThat(produce("--orders", 20, "--malformed", "5%").expect(2).err())
        .contains("other options", "--seed");
  }

  @Test
  void shardsTogetherSendExactlyWhatOneProducerWould() {
    Dirt dirt = new Dirt(0.1, 0.1, 0.1, 0.1, 0.1);
    TestKafka.admin().ensure(shop.topic, 3, Map.of());
    IntStream.rangeClosed(1, 3)
        .mapToObj(
            number ->
                new Background<>(
                    "shard",
                    () ->
                        shop.produce(
                            new GeneratedSource(
                                DataSet.of(42, Catalog.KIOSKO, dirt),
                                1000,
                                new Shard(number, 3),
                                null))))
        .toList()
        .forEach(Background::rethrow);

    try (Shop alone = new Shop(3)) {
      alone.produce(1000, dirt);
      assertThat(contents(shop.topic)).hasSizeGreaterThan(1200).isEqualTo(contents(alone.topic));
    }
  }

  @Test
  void aSecondProducerOfTheSameRunFencesTheFirst() {
    CountDownLatch underWay = new CountDownLatch(1);
    SendObserver observer =
        new SendObserver() {
          @Override
          public void committed(SendProgress progress) {
            underWay.countDown();
          }
        };
    SendSettings slow =
        new SendSettings(
            TestKafka.connection(), shop.topic, 2, false, RateProfile.steady(20), null);
    Background<?> first =
        new Background<>(
            "first",
            () ->
                TransactionalProducer.send(
                    slow,
                    new GeneratedSource(
                        DataSet.of(42, Catalog.KIOSKO, Dirt.NONE), 5000, Shard.WHOLE, null),
                    observer,
                    new StopSignal()));
    Waiting.until(() -> underWay.getCount() == 0);

    shop.produce(5000, Dirt.NONE);

    assertThatThrownBy(first::rethrow).hasMessageContaining("Another producer has taken over");
    assertThat(keys()).hasSize(5000).doesNotHaveDuplicates();
  }

  @Test
  void aRateLimitedRunNeverGetsAheadAndItsEventTimeFollowsTheClock() {
    Instant before = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    JsonNode result =
        produce("--rate", 200, "--duration", "1s", "--event-time", "clock", "--json")
            .expect(0)
            .json();
    Instant after = Instant.now();

    assertThat(result.get("sent").asLong()).isBetween(1L, 200L);
    assertThat(result.get("seconds").asDouble()).isGreaterThanOrEqualTo(1);
    TestKafka.awaitStable(shop.topic);
    shop.enrich();
    assertThat(shop.enrichedRows("order_ts"))
        .map(Instant::parse)
        .allSatisfy(time -> assertThat(time).isBetween(before, after));
    assertThat(shop.verify().seed().absent()).isZero();
  }

  @Test
  void aRateThatCannotBeHeldIsReported() {
    assertThat(produce("--rate", "1000M", "--duration", "200ms").expect(0).out())
        .contains("short of the rate asked for");
  }

  private Cli.Result produce(Object... options) {
    return Cli.call(
        Stream.concat(
                Stream.of(
                    "produce", "--bootstrap-server", TestKafka.connection(), "--topic", shop.topic),
                Stream.of(options))
            .toArray());
  }

  private List<String> keys() {
    TestKafka.awaitStable(shop.topic);
    return TestKafka.committedRecords(shop.topic).stream()
        .map(record -> new String(record.key(), UTF_8))
        .toList();
  }

  private static List<String> contents(String topic) {
    return TestKafka.committedRecords(topic).stream()
        .map(
            record ->
                record.partition()
                    + new String(record.key(), UTF_8)
                    + Arrays.toString(record.value()))
        .sorted()
        .toList();
  }
}
