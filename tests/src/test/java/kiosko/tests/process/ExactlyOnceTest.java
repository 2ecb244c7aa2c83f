package kiosko.tests.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import kiosko.simulator.verdict.Verdict;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("container")
class ExactlyOnceTest {
  private static final int ORDERS = 60_000;

  private final Shop shop = new Shop(4);

  @Test
  void everyOrderIsEnrichedOnceAcrossAKillOfTheJobAndOfTheProducer() {
    try (Cli job = start("enrich", "--out", "out")) {
      job.awaitOutput("Spark UI http://127.0.0.1:");
      try (Cli producer =
          start("produce", "--orders", ORDERS, "--duplicates", "1%", "--rate", 500)) {
        job.awaitOutput("commit 3:");
        assertThat(producer.process().isAlive()).isTrue();
      }
    }
    assertThat(shop.counts().enriched()).isBetween(1L, ORDERS - 1L);

    try (Cli job = start("enrich", "--out", "out")) {
      assertThat(
              start("produce", "--orders", ORDERS, "--duplicates", "1%").finish().expect(0).out())
          .contains("sent before");
      job.awaitOutput("Resuming after commit");

      Verdict verdict = shop.verify();
      assertThat(verdict.ok()).as("%s", verdict).isTrue();
      assertThat(verdict.counts()).isEqualTo(verdict.seed().expected());
      assertThat(verdict.seed().others()).isZero();
      Cli.Result stopped = job.stop().expect(0);
      assertThat(stopped.out()).contains("Stopped.", "60,000 enriched");
      assertThat(stopped.err().lines().filter(line -> line.startsWith("commit")))
          .isNotEmpty()
          .allMatch(line -> line.endsWith("2 broadcast joins, 0 bytes shuffled"));
    }
    assertThat(
            DuckDb.onTable(
                shop.enriched,
                "SELECT store_id, count(*), count(DISTINCT order_id) FROM t GROUP BY 1 ORDER BY 1"))
        .containsExactly("S01|24000|24000", "S02|19500|19500", "S03|16500|16500");
  }

  private Cli start(Object... arguments) {
    return Cli.start(
        shop.folder,
        Stream.concat(
                Stream.of(arguments),
                Stream.of("--topic", shop.topic, "--bootstrap-server", TestKafka.connection()))
            .toArray());
  }
}
