package kiosko.tests.process;

import static java.util.stream.Collectors.toMap;
import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.apache.commons.lang3.StringUtils.substringAfterLast;
import static org.apache.commons.lang3.StringUtils.substringBeforeLast;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.util.concurrent.Futures;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.core.kafka.Offsets;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.job.metrics.GroupPosition;
import kiosko.job.metrics.JobMetrics;
import kiosko.job.metrics.MetricsServer;
import kiosko.producer.generate.Dirt;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.CommitPoint;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestPorts;
import kiosko.tests.fixture.TestS3;
import kiosko.tests.fixture.Waiting;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class WatchTest {
  @AutoClose private final Shop shop = new Shop(0);
  private final int port = TestPorts.reserve();
  private final JobMetrics metrics = new JobMetrics(Time.SYSTEM);

  @Test
  @Tag("slow")
  void aJobShowsItsFiguresAndItsLagAndWritesNothingOnceIdle() throws Exception {
    try (Cli job =
            Cli.start(
                shop.folder, shop.command("enrich", List.of("--out", "out"), "--metrics", port));
        Admin admin = Admin.create(TestKafka.connection().config(Map.of(), Map.of()))) {
      job.awaitOutput("Waiting for topic");
      assertThat(get("/health")).isEqualTo("200 waiting for topic\n");

      shop.produce(1000, new Dirt(0, 0.02, 0, 0, 0.02));
      String group =
          GroupPosition.defaultGroup(
              shop.topic, OutFolder.local(shop.folder.toRealPath().resolve("out")));
      job.awaitOutput(group);
      Waiting.until(
          () ->
              Offsets.of(
                      admin
                          .listConsumerGroupOffsets(group)
                          .partitionsToOffsetAndMetadata()
                          .get()
                          .entrySet()
                          .stream()
                          .collect(
                              toMap(
                                  entry -> entry.getKey().partition(),
                                  entry -> entry.getValue().offset())))
                  .equals(TestKafka.admin().endOffsets(shop.topic)));

      Map<Path, Long> files = filesUnder(shop.folder.resolve("out"));
      assertThat(get("/health")).isEqualTo("200 running\n");
      assertThat(scrape())
          .containsEntry("kiosko_lag_offsets", 0.0)
          .containsEntry("kiosko_enriched_orders_total", 1000.0)
          .containsEntry("kiosko_dimensions_version", 1.0)
          .containsEntry("kiosko_shuffle_bytes_total", 0.0)
          .containsEntry(
              "kiosko_rejected_records{reason=\"malformed\"}", (double) shop.counts().malformed())
          .containsEntry("kiosko_commit_latency_seconds_count", (double) shop.counts().records());
      assertThat(scrape().get("kiosko_commit_latency_seconds{quantile=\"0.99\"}"))
          .isFinite()
          .isNotNegative();
      assertThat(
              Cli.call(
                      shop.command(
                          "enrich",
                          List.of("--out", Project.scratch("other").toString()),
                          "--metrics",
                          port))
                  .expect(2)
                  .err())
          .contains("Cannot serve metrics");
      await()
          .during(Duration.ofSeconds(3))
          .until(() -> filesUnder(shop.folder.resolve("out")).equals(files));
    }
  }

  @Test
  @Tag("slow")
  void aDeadProducersTransactionIsNamedEverywhereAndSoIsADeletedTopic() throws Exception {
    TestKafka.admin().ensure(shop.topic, 1, Map.of());
    double started = (double) Instant.now().getEpochSecond();
    String id = "till \"7\" " + shop.topic;
    try (KafkaProducer<byte[], byte[]> dead = openTransaction(id);
        Cli job = Cli.start(shop.folder, command("enrich", "--metrics", port))) {
      shop.send(many(100, i -> order("o" + i)));
      job.awaitOutput("Metrics");
      Waiting.until(() -> get("/metrics").contains("kiosko_lag_offsets"));
      assertThat(scrape()).containsEntry("kiosko_lag_offsets", 101.0);
      assertThat(scrape().get("kiosko_heap_live_bytes")).isGreaterThanOrEqualTo(10);

      job.awaitOutput(id);
      assertThat(get("/health"))
          .startsWith("503 waiting for transaction\n")
          .contains(id, "101 offsets", "Since 2");
      assertThat(scrape().get("kiosko_waiting_since_seconds{state=\"waiting for transaction\"}"))
          .isBetween(started, (double) Instant.now().getEpochSecond());
      assertThat(scrape())
          .anySatisfy(
              (series, offsets) -> {
                assertThat(series)
                    .startsWith("kiosko_held_back_offsets{")
                    .contains("transactional_id=\"till \\\"7\\\" " + shop.topic + "\"");
                assertThat(offsets).isEqualTo(101);
              });
      awaitStatus("waiting for transaction");
      assertThat(status().path("lag").asInt()).isEqualTo(101);
      assertThat(status().at("/open_transactions/0/transactional_id").asText()).isEqualTo(id);

      dead.abortTransaction();
      Waiting.until(() -> shop.counts().enriched() == 100);
      awaitStatus("");
      assertThat(get("/health")).isEqualTo("200 running\n");

      TestKafka.admin().delete(shop.topic);
      job.awaitOutput("no longer has topic");
      assertThat(get("/health")).startsWith("503 topic missing\n");
      awaitStatus("topic missing");
    }
  }

  @Test
  @Tag("slow")
  void enrichOnceIsNotCaughtUpBehindADeadProducersTransaction() {
    TestKafka.admin().ensure(shop.topic, 1, Map.of());
    shop.send(order("before"));
    try (KafkaProducer<byte[], byte[]> dead = openTransaction("dead-" + shop.topic)) {
      shop.send(order("behind"));

      assertThat(Cli.call(command("enrich", "--once", "--metrics", "off")).expect(1).out())
          .contains("dead-" + shop.topic, "2 offsets", "1 enriched")
          .doesNotContain("Caught up");
      assertThat(Cli.call(command("status")).expect(0).out())
          .contains("not running", "dead-" + shop.topic, "2 offsets");
      dead.abortTransaction();
    }
  }

  @Test
  void enrichOnceWaitsQuietlyForTheTransactionOfALiveProducer() {
    TestKafka.admin().ensure(shop.topic, 1, Map.of());
    shop.send(order("before"));
    try (KafkaProducer<byte[], byte[]> live = openTransaction("live-" + shop.topic)) {
      Background<Counts> once = new Background<>("once", shop::enrich);
      Waiting.until(
          () -> {
            Futures.getUnchecked(live.send(new ProducerRecord<>(shop.topic, order("open"))));
            return shop.counts().enriched() == 1;
          });
      live.commitTransaction();

      assertThat(once.get().enriched()).isEqualTo(2);
      assertThat(shop.notices).noneMatch(notice -> notice.contains("transaction"));
    }
  }

  @Test
  void statusShowsAJobThatHasNoTablesYetAndTablesWhoseTopicIsGone() {
    shop.startJob();
    shop.awaitNotice("Waiting for topic");
    awaitStatus("waiting for topic");
    shop.produce(10, Dirt.NONE);
    shop.awaitCounts(new Counts(10, 0, 0, 0, 0));
    shop.close();
    TestKafka.admin().delete(shop.topic);

    assertThat(Cli.call(command("status")).expect(0).out())
        .containsPattern("enriched +10")
        .contains("has no topic " + shop.topic);
    assertThat(Cli.call(command("enrich", "--once", "--metrics", "off")).expect(2).err())
        .contains("no longer has topic");
  }

  @Test
  @Tag("slow")
  void statusShowsTheWaitOfAJobThatWritesToAnObjectStore() throws Exception {
    try (TestS3 s3 = new TestS3();
        Cli job = Cli.start(shop.folder, shop.command("enrich", s3.direct(), "--metrics", "off"))) {
      job.awaitOutput("Waiting for topic");
      Waiting.until(
          () ->
              Cli.call(shop.command("status", s3.direct()))
                  .out()
                  .contains("waiting for topic: Waiting for topic " + shop.topic));
    }
  }

  @Test
  void theTopicIsWatchedWhileTheDimensionsChange() {
    TestKafka.admin().ensure(shop.topic, 1, Map.of());
    shop.send(orderAt("a", "S09"));
    shop.enrich();
    shop.addStore("S09");
    StopSignal switching = new StopSignal();
    StopSignal seen = new StopSignal();
    shop.startJob(
        run -> {
          run.atCommitPoint =
              point -> {
                if (point == CommitPoint.FILES_WRITTEN) {
                  switching.raise();
                  seen.pause(Duration.ofMinutes(5));
                }
              };
          run.observer = metrics;
        });

    try (MetricsServer server =
        MetricsServer.at(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), metrics)) {
      shop.await(switching::isRaised);
      shop.send(order("b"), order("c"));
      shop.await(() -> scrape().getOrDefault("kiosko_lag_offsets", 0.0) == 2);
    } finally {
      seen.raise();
    }
    shop.awaitCounts(new Counts(3, 0, 0, 0, 0));
  }

  private KafkaProducer<byte[], byte[]> openTransaction(String id) {
    KafkaProducer<byte[], byte[]> producer =
        TestKafka.producer(Map.of("transactional.id", id, "transaction.timeout.ms", 600_000));
    producer.initTransactions();
    producer.beginTransaction();
    Futures.getUnchecked(producer.send(new ProducerRecord<>(shop.topic, order("open"))));
    return producer;
  }

  private Object[] command(String name, Object... more) {
    return shop.command(name, List.of("--out", shop.out.location()), more);
  }

  private JsonNode status() {
    return Cli.call(command("status", "--json")).expect(0).json();
  }

  private void awaitStatus(String state) {
    Waiting.until(() -> status().at("/waiting/state").asText().equals(state));
  }

  /** Spark notes the end of a batch in its own checkpoint a moment after the commit. */
  private static Map<Path, Long> filesUnder(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(file -> !file.toString().contains("checkpoint/commits"))
          .collect(toMap(file -> file, file -> file.toFile().lastModified()));
    }
  }

  private Map<String, Double> scrape() throws IOException, InterruptedException {
    return get("/metrics")
        .lines()
        .filter(line -> line.startsWith("kiosko_"))
        .collect(
            toMap(
                line -> substringBeforeLast(line, " "),
                line -> Double.valueOf(substringAfterLast(line, " "))));
  }

  private String get(String path) throws IOException, InterruptedException {
    HttpResponse<String> response =
        HttpClient.newHttpClient()
            .send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path)).build(),
                HttpResponse.BodyHandlers.ofString());
    return response.statusCode() + " " + response.body();
  }
}
