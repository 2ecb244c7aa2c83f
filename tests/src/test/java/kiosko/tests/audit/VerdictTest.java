package kiosko.tests.audit;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import kiosko.job.source.StartPoint;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the first line of {@code verify} says of records that are not in the totals. */
class VerdictTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void twentyRecordsThatAreAllRejectedFailAndFewerNeverReadAsSuccess() {
    shop.send(many(19, i -> orderAt("o" + i, "S09")));
    shop.enrich();
    assertThat(verify().expect(0).out()).startsWith("PASS, but NOTHING IS ENRICHED");

    shop.send(garbage());
    shop.enrich();
    Path junit = shop.folder.resolve("junit.xml");
    assertThat(verify("--junit", junit).expect(1).out())
        .startsWith("FAIL: 100% of 20 records rejected (1 malformed, 19 unmatched).")
        .contains("Fix the dimensions or the join");
    assertThat(junit).content().contains("name=\"few rejected\"><failure");
  }

  @Test
  void malformedAndUnmatchedTogetherFailOncePastMaxRejected() {
    shop.send(many(500, i -> order("o" + i)));
    shop.send(many(500, i -> i % 2 == 0 ? garbage() : orderAt("u" + i, "S09")));
    shop.enrich();
    assertThat(verify().expect(0).out().lines().findFirst())
        .contains(
            "PASS: 500 orders enriched exactly once; every record accounted for. Not in the totals: 50% of 1,000 records rejected (250 malformed, 250 unmatched).");

    shop.send(orderAt("one more", "S09"));
    shop.enrich();
    JsonNode verdict = verify("--json").expect(1).json();
    assertThat(verdict.path("rejected_share").asDouble()).isEqualTo(501.0 / 1001);
    assertThat(verdict.path("notes").toString())
        .contains("max_rejected (50%)", "For example, unmatched", "dim_store.csv has no row for");
  }

  @Test
  void tombstonesNeitherRaiseNorDiluteTheShare() {
    shop.send(order("a"), garbage());
    shop.send(many(30, i -> null));
    shop.enrich();

    assertThat(verify().expect(0).out())
        .contains("Not in the totals: 50% of 2 records rejected (1 malformed), 30 tombstones.");
  }

  @Test
  void aPassNamesWhatWasNeverReadAndWhatCouldNotBeCompared() {
    shop.send(order("before"));
    shop.enrich(run -> run.start = StartPoint.LATEST);
    shop.send(order("a"));
    shop.enrich();
    shop.send(order("lost1"), order("lost2"), order("b"));
    TestKafka.deleteRecordsBefore(shop.topic, 0, 4);
    shop.enrich(run -> run.skipLost = true);

    assertThat(verify().expect(0).out().lines().findFirst())
        .contains(
            "PASS: 2 orders enriched exactly once; every record accounted for. Not in the totals: 2 offsets under --skip-lost, 1 offset before --start latest. Not compared with the topic: 1 expired record.");
  }

  @Test
  void aPassNamesWhatRetentionRemovedBeforeTheFirstRun() {
    shop.send(order("gone"), order("a"));
    TestKafka.deleteRecordsBefore(shop.topic, 0, 1);
    shop.enrich();

    assertThat(verify().expect(0).out())
        .contains("Not in the totals: 1 offset that retention removed before the first run.");
  }

  @Test
  void aPassNamesOrdersWithNoRevenueOrNoRowInAnOptionalDimension() {
    shop.write("coupons.csv", "code,saving\nHOLA,1\n");
    shop.usePipeline(
        """
        format: json
        fields: {id: long, total: "int?", coupon: string}
        id: id
        dimensions: [{path: coupons.csv, join: {coupon: code}, optional: true}]
        report: {revenue: total}
        """);
    shop.sendJson(
        "{\"id\":1,\"total\":5,\"coupon\":\"HOLA\"}",
        "{\"id\":2,\"total\":5,\"coupon\":\"X\"}",
        "{\"id\":3,\"coupon\":\"Y\"}");
    shop.enrich();

    assertThat(verify().expect(0).out())
        .contains("Incomplete: 2 orders with no row in coupons.csv, 1 order with no total.");
  }

  private Cli.Result verify(Object... options) {
    return Cli.call(shop.command("verify", List.of("--out", shop.out.toString()), options));
  }
}
