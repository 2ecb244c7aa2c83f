package kiosko.tests.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.outcome.Counts;
import kiosko.spark.plan.PlanNode;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class OwnPipelineTest {
  private static final String SALES =
      """
      format: json
      timezone: America/Bogota
      fields:
        id: long
        country: {type: string, from: shop.country}
        branch: {type: int, from: shop.branch}
        SKU: string
        coupon: string?
        sold: timestamp
      id: id
      dimensions:
        - path: branches.parquet
          join: {country: country, branch: number}
        - path: regions
          join: {region_id: region_id}
        - path: coupons.csv
          join: {coupon: code}
          columns: {saving: decimal}
          optional: true
        - path: prices.csv
          join: {sku: sku}
          valid: {at: sold, from: since, to: until, to_inclusive: true}
          columns: {price: "decimal(20,2)"}
      columns:
        revenue: price - coalesce(saving, 0)
      report: {time: sold}
      """;
  private static final String SIMPLE =
      "format: json\nfields: {id: string, amount: decimal}\nid: id\nreport: {revenue: amount}\n";

  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void compositeChainedOptionalAndHistoricDimensionsAreJoinedFromParquetDeltaAndCsv() {
    DuckDb.run(
        "COPY (FROM (VALUES ('CO', 1::BIGINT, 10), ('PE', 1, 20)) t(Country, number, \"Region ID\")) TO '"
            + shop.folder.resolve("branches.parquet")
            + "'");
    Path regions = shop.folder.resolve("regions");
    TestSpark.onDelta(
        regions,
        "CREATE TABLE %s USING delta PARTITIONED BY (region) AS VALUES (10, 'Andes'), (20, 'Costa'), (20, 'Gone') t(region_id, region)");
    TestSpark.onDelta(regions, "DELETE FROM %s WHERE region = 'Gone'");
    shop.write("coupons.csv", "code,saving\nHOLA,0.05\n");
    shop.write(
        "prices.csv", "sku,since,until,price\nA,2026-01-01,2026-01-31,0.10\nA,2026-02-01,,0.25\n");
    shop.usePipeline(SALES);
    shop.sendJson(
        sale(1, "CO", "2026-01-31T23:30:00", "\"ignored\": [1, {}]"),
        sale(2, " PE\\t", "2026-02-01T05:00:00Z", "\"coupon\": \"HOLA\""),
        sale(3, "CO", "2025-12-31T23:59:59", "\"coupon\": null"),
        sale(4, "CL", "2026-02-02T00:00:00", "\"coupon\": \"NOPE\""),
        "{\"id\": 5, \"shop\": {\"country\": \"CO\", \"branch\": 1}, \"sku\": [\"A\", \"B\"]}");
    List<PlanNode> plans = new ArrayList<>();
    shop.enrich(run -> run.onPlan = plans::add);

    assertThat(shop.enrichedRows("id", "region", "saving", "price", "revenue"))
        .containsExactly("1|Andes|null|0.10|0.100000", "2|Costa|0.050000|0.25|0.200000");
    assertThat(shop.rejectedRows("detail"))
        .satisfiesExactly(
            early ->
                assertThat(early)
                    .isEqualTo("prices.csv has no row for sku A, sold 2025-12-31 23:59:59"),
            elsewhere ->
                assertThat(elsewhere)
                    .isEqualTo("branches.parquet has no row for country CL, branch 1"),
            basket -> assertThat(basket).startsWith("sku is an array"));
    assertThat(plans.get(0).all(PlanNode.Kind.JOIN))
        .extracting(PlanNode::operator)
        .hasSize(4)
        .containsOnly("BroadcastHashJoin");
    shop.assertVerified(new Counts(2, 1, 2, 0, 0));
    assertThat(
            Cli.call("report", "--out", shop.out, "--json")
                .json()
                .at("/total/revenue")
                .decimalValue())
        .isEqualTo("0.30");

    Map<String, String> tokyoInTurkish =
        Map.of(
            "TZ",
            "Asia/Tokyo",
            "KIOSKO_JAVA_OPTS",
            Cli.QUICK_JVM + " -Duser.timezone=Asia/Tokyo -Duser.language=tr");
    assertThat(
            new Cli(
                    Project.LAUNCHER,
                    shop.folder,
                    tokyoInTurkish,
                    "report",
                    "--out",
                    "out",
                    "--by",
                    "DAY,ID",
                    "--csv")
                .finish()
                .expect(0)
                .out())
        .isEqualTo("day,id,orders,units,revenue\n2026-01-31,1,1,,0.10\n2026-02-01,2,1,,0.20\n");
  }

  @Test
  void aChangedPipelineAddsColumnsAndAResentOrderIsStillADuplicate() {
    shop.usePipeline(SIMPLE);
    shop.sendJson("{\"id\": \"a\", \"amount\": 1, \"till\": 7}");
    shop.enrich();
    shop.usePipeline(
        SIMPLE.replace("amount: decimal", "till: int, amount: decimal")
            + "columns: {double: amount * 2}\n");
    shop.sendJson(
        "{\"id\": \"a\", \"amount\": 1, \"till\": 7}",
        "{\"id\": \"b\", \"amount\": 2, \"till\": 8}");
    shop.enrich();
    shop.sendJson(
        "{\"id\": \"a\", \"amount\": 1, \"till\": 7}",
        "{\"id\": \"b\", \"amount\": 2, \"till\": 8}");
    shop.enrich();

    assertThat(TestSpark.onDelta(shop.enriched, "SELECT id, till, double FROM %s ORDER BY id"))
        .map(row -> row.mkString("|"))
        .containsExactly("a|null|null", "b|8|4.000000");
    shop.assertVerified(new Counts(2, 0, 0, 3, 0));
  }

  @Test
  void aChangeThatWouldAlterTheMeaningOfStoredRowsIsRefused() {
    String derived = SIMPLE + "columns: {tax: amount * 0.19}\n";
    shop.usePipeline(derived);
    shop.sendJson("{\"id\": \"a\", \"amount\": 1}");
    shop.enrich();

    Map.of(
            derived.replace("id: id", "id: [id, amount]"),
            "id was [id] and would be [amount, id]",
            derived.replace("amount: decimal", "amount: double"),
            "amount was a field of type decimal(18,6)",
            derived.replace("0.19", "0.21"),
            "tax was amount * 0.19 and would be amount * 0.21",
            derived + "timezone: Asia/Tokyo\n",
            "timezone was",
            SIMPLE,
            "would be gone")
        .forEach(
            (changed, message) -> {
              shop.usePipeline(changed);
              assertThatThrownBy(shop::enrich)
                  .isInstanceOf(RefusedException.class)
                  .hasMessageContaining(message);
            });
  }

  @Test
  void aReportColumnThatDoesNotExistIsReportedWithItsLine() {
    shop.usePipeline(SIMPLE.replace("revenue: amount", "revenue: amont"));

    assertThat(Cli.call("check", "--pipeline", shop.pipeline).expect(2).err())
        .contains("line 5: amont is not a column of numbers. Did you mean amount?");
  }

  @Test
  void recordsInAnotherFormatStopAFirstRunWithAdviceAndTheFixedPipelineEnrichesThem() {
    shop.send(Orders.many(20, i -> format("{\"id\": \"o%d\", \"amount\": 1}", i).getBytes(UTF_8)));

    assertThatThrownBy(shop::enrich)
        .hasMessageContainingAll("the first 20 records are all malformed", "set format: json");
    assertThat(shop.counts()).isEqualTo(Counts.ZERO);
    shop.usePipeline(SIMPLE);
    shop.enrich();
    shop.assertVerified(new Counts(20, 0, 0, 0, 0));
  }

  @Test
  void aRecordPastALimitIsMalformedAndKept() {
    shop.usePipeline(SIMPLE);
    shop.sendJson(
        "{\"id\": \"" + "x".repeat(Limits.MAX_RECORD_BYTES) + "\"}",
        "{\"deep\": " + "[".repeat(100_000),
        "{\"id\": \"a\", \"amount\": 1}");
    shop.enrich();

    assertThat(shop.rejectedRows("detail"))
        .satisfiesExactly(
            large -> assertThat(large).contains("past the limit of 8,388,608"),
            deep -> assertThat(deep).contains("deeper than the limit of 64"));
    shop.assertVerified(new Counts(1, 2, 0, 0, 0));
  }

  @Test
  void kcatsJsonIsEnrichedAndKcatReadsOurs() {
    Assumptions.assumeTrue(shell("command -v kcat").exitCode() == 0, "kcat is not installed");
    shop.usePipeline(SIMPLE);
    shop.replay(shop.write("orders.csv", "id,amount\nours,\"$1,299.50\"\n"));
    shell("echo '{\"id\": \"theirs\", \"amount\": 0.1}' | kcat -P -b $0 -t $1").expect(0);
    shop.enrich();

    assertThat(shell("kcat -C -e -q -K ' ' -b $0 -t $1").expect(0).out())
        .startsWith("ours {\"id\":\"ours\",\"amount\":1299.5}\n");
    shop.assertVerified(new Counts(2, 0, 0, 0, 0));
  }

  private Cli.Result shell(String script) {
    return new Cli(
            Path.of("bash"),
            shop.folder,
            Map.of(),
            "-c",
            script,
            TestKafka.connection(),
            shop.topic)
        .finish();
  }

  private static String sale(int id, String country, String time, String more) {
    return format(
        "{\"id\": %d, \"shop\": {\"country\": \"%s\", \"branch\": \"1\"}, \"Sku\": \"A\", \"sold\": \"%s\", %s}",
        id, country, time, more);
  }
}
