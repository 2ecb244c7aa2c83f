package kiosko.tests.process;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.job.watch.GroupPosition;
import kiosko.producer.generate.Dirt;
import kiosko.schemas.kafka.Offsets;
import kiosko.simulator.broker.Ports;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.Waiting;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WatchTest {
  @AutoClose private final Shop shop = new Shop(0);
  private final int port = Ports.free();

  @Test
  void aJobShowsItsFiguresAndItsLagAndWritesNothingOnceIdle() throws Exception {
    try (Cli job =
            Cli.start(
                shop.folder, shop.command("enrich", List.of("--out", "out"), "--metrics", port));
        Admin admin = Admin.create(TestKafka.connection().config(Map.of(), Map.of()))) {
      job.awaitOutput("Waiting for topic");
      assertThat(get("/health")).isEqualTo("200 waiting for topic\n");

      shop.produce(1000, new Dirt(0, 0.02, 0, 0, 0.02));
      String group =
          GroupPosition.usualGroup(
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
                  .equals(TestKafka.cluster().endOffsets(shop.topic)));

      Map<Path, Long> files = filesUnder(shop.folder.resolve("out"));
      assertThat(get("/health")).isEqualTo("200 running\n");
      assertThat(get("/metrics").lines())
          .contains(
              "kiosko_lag_offsets 0",
              "kiosko_enriched_orders_total 1000",
              "kiosko_dimensions_version 1",
              "kiosko_shuffle_bytes_total 0",
              "kiosko_rejected_records{reason=\"malformed\"} " + shop.counts().malformed(),
              "kiosko_commit_latency_seconds_count " + shop.counts().records())
          .anyMatch(
              line ->
                  line.matches("kiosko_commit_latency_seconds\\{quantile=\"0.99\"} \\d+\\.\\d+"));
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

  /** Spark notes the end of a batch in its own checkpoint a moment after the commit. */
  private static Map<Path, Long> filesUnder(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(file -> !file.toString().contains("checkpoint/commits"))
          .collect(toMap(file -> file, file -> file.toFile().lastModified()));
    }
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
