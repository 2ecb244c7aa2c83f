package kiosko.tests.job;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static kiosko.tests.fixture.Orders.NOON;
import static kiosko.tests.fixture.Orders.SCHEMA;
import static kiosko.tests.fixture.Orders.avro;
import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.OrderGenerator;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EnrichmentTest {
  @AutoClose private final Shop shop = new Shop();

  @Test
  void theSeedDuckDbAndDeltasOwnReaderAllGetTheSameTotals() {
    shop.produce(4000, Dirt.NONE);
    shop.enrich(run -> run.batchRecords = 1500);

    OrderGenerator generator = new OrderGenerator(DataSet.of(42, Catalog.KIOSKO, Dirt.NONE));
    Map<String, BigDecimal> revenue = new TreeMap<>();
    LongStream.range(0, 4000)
        .mapToObj(generator::order)
        .forEach(
            order ->
                revenue.merge(
                    order.storeId(),
                    BigDecimal.valueOf(order.unitPrice())
                        .multiply(BigDecimal.valueOf(order.quantity()))
                        .setScale(6),
                    BigDecimal::add));
    List<String> expected =
        List.of(
            "Bogota|1600|1600|" + revenue.get("S01"),
            "Lima|1300|1300|" + revenue.get("S02"),
            "Santiago|1100|1100|" + revenue.get("S03"));
    String totals =
        "SELECT city, count(*), count(DISTINCT order_id), sum(revenue) FROM %s GROUP BY city ORDER BY city";

    assertThat(DuckDb.onTable(shop.enriched, totals.replace("%s", "t"))).isEqualTo(expected);
    assertThat(TestSpark.onDelta(shop.enriched, totals))
        .map(row -> row.mkString("|"))
        .isEqualTo(expected);
    assertThat(
            TestSpark.onDelta(shop.enriched, "DESCRIBE DETAIL %s")
                .get(0)
                .<Integer>getAs("minReaderVersion"))
        .isEqualTo(1);
    shop.assertVerified(new Counts(4000, 0, 0, 0, 0));
  }

  @Test
  void eachKindOfBadRecordIsRejectedWithItsReasonAndTheJobGoesOn() {
    shop.send(
        order("a"),
        garbage(),
        orderAt("b", "S09"),
        order("a"),
        order("a", "S01", 3, 1.25, NOON),
        null,
        order("c"));
    shop.enrich();

    assertThat(
            shop.enrichedRows(
                "order_id",
                "store_name",
                "product_name",
                "revenue",
                "order_ts",
                "kafka_offset",
                "dimensions_version",
                "commit_sequence"))
        .containsExactly(
            "a|Kiosko Centro|Agua mineral|2.500000|2026-03-02T12:00:00Z|0|1|1",
            "c|Kiosko Centro|Agua mineral|2.500000|2026-03-02T12:00:00Z|6|1|1");
    assertThat(shop.rejectedRows("kafka_offset", "reason", "detail"))
        .containsExactly(
            "1|malformed|the record ends too soon: a field needs 55 bytes, and 11 are left",
            "2|unmatched|dim_store.csv has no row for store_id S09",
            "3|duplicate|order_id a is already enriched, with the same fields",
            "4|conflict|order_id a is already enriched, with other fields: quantity (see partition 0, offset 0). If the order has changed, name the fields that put its changes in order under version",
            "5|malformed|the record has no value (a tombstone)");
    assertThat(shop.rejectedRows("string(key)", "string(value)").get(0))
        .isEqualTo("k|not an order");
    Verdict verdict = shop.verify();
    assertThat(verdict.missing() + verdict.doubled() + verdict.wrong() + verdict.pending())
        .isZero();
    assertThat(verdict.ok()).as("a conflict fails the audit").isFalse();

    shop.edit("pipeline.yaml", yaml -> yaml + "on_conflict: keep_first\n");
    shop.enrich();
    shop.assertVerified(new Counts(2, 2, 1, 1, 1));
  }

  @Test
  void anIdGivesOneRowWithinABatchAcrossPartitionsAndAfterARestart() {
    shop.sendTo(1, order("a"), order("a"));
    shop.sendTo(0, order("z"), order("a"));
    shop.enrich();
    shop.sendTo(1, order("a"), orderAt("z", "S02"));
    shop.enrich();

    assertThat(shop.enrichedRows("order_id", "kafka_partition", "kafka_offset"))
        .containsExactly("z|0|0", "a|0|1");
    assertThat(shop.rejectedRows("reason"))
        .containsExactly("duplicate", "duplicate", "duplicate", "conflict");
  }

  /** Past a hundred columns, Spark neither generates one method for a plan nor reads vectors. */
  @Test
  void anOrderOfMoreThanAHundredFieldsIsEnrichedAndAudited() {
    IntFunction<String> each = i -> "\"f" + i + "\": ";
    String types =
        IntStream.range(0, 120).mapToObj(i -> each.apply(i) + "int").collect(joining(", "));
    String values = IntStream.range(0, 120).mapToObj(i -> each.apply(i) + i).collect(joining(", "));
    shop.usePipeline(
        format(
            "format: json\nid: id\nfields: {id: int, store_id: string, %s}\ndimensions: [{path: dim_store.csv, join: {store_id: store_id}}]\ncolumns: {sum: id + f119}\n",
            types));
    shop.sendJson(
        IntStream.range(0, 4200)
            .mapToObj(i -> format("{\"id\": %d, \"store_id\": \"S0%d\", %s}", i, i % 4, values))
            .toArray(String[]::new));
    shop.enrich();

    assertThat(shop.enrichedRows("id", "city", "sum"))
        .contains("1|Bogota|120", "4199|Santiago|4318");
    shop.assertVerified(new Counts(3150, 0, 1050, 0, 0));
  }

  @Test
  void onlyAnEnrichedOrderClaimsItsIdAndNoOrderIsTooLate() {
    shop.send(order("a", "S01", 1, Double.NaN, NOON), orderAt("b", "S09"), order("now"));
    shop.enrich();
    shop.send(order("a"), order("b"), order("old", "S01", 1, 1, NOON.minus(Duration.ofDays(365))));
    shop.enrich();

    assertThat(shop.enrichedRows("order_id")).containsExactly("now", "a", "b", "old");
    shop.assertVerified(new Counts(4, 1, 1, 0, 0));
  }

  @Test
  void aRowOnWhichADerivedColumnFailsIsMalformed() {
    shop.edit(
        "pipeline.yaml",
        yaml ->
            yaml
                + "  squared: quantity * quantity\n  more: quantity * quantity + 1\n  per_unit: unit_price / quantity\n  nothing: nullif(quantity, 2)\n");
    shop.send(
        order("overflow", "S01", 100_000, 1, NOON),
        order("zero", "S01", 0, 1, NOON),
        order("huge", "S01", 2000, 9e11, NOON),
        order("fine"));
    shop.enrich();

    assertThat(shop.enrichedRows("order_id", "more", "nothing")).containsExactly("fine|5|null");
    assertThat(shop.rejectedRows("split(detail, ' ')[0]"))
        .containsExactly("squared", "per_unit", "revenue");
    shop.assertVerified(new Counts(1, 3, 0, 0, 0));
  }

  @Test
  void everyKindOfGeneratedBadRecordIsCountedAsTheSeedPredicts() {
    shop.produce(5000, new Dirt(0.05, 0.05, 0.05, 0.05, 0.05));
    Counts counts = shop.enrich(run -> run.batchRecords = 2500);

    assertThat(counts.enriched()).isEqualTo(5000);
    assertThat(List.of(counts.malformed(), counts.unmatched(), counts.duplicate()))
        .allSatisfy(count -> assertThat(count).isBetween(200L, 300L));
    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).isTrue();
    assertThat(verdict.seed().expected()).isEqualTo(counts);
  }

  @Test
  void anIdFromBeyondTheWindowIsEnrichedAgainAndNamedAsSuch() {
    shop.send(order("first"));
    shop.enrich(run -> run.duplicateWindow = 20L);
    shop.send(many(40, i -> order("o" + i)));
    shop.enrich(run -> run.batchRecords = 10);
    shop.send(order("first"), order("o20"));
    shop.enrich();

    Verdict verdict = shop.verify();
    assertThat(verdict.counts()).isEqualTo(new Counts(42, 0, 0, 1, 0));
    assertThat(verdict.beyondWindow()).isEqualTo(1);
    assertThat(verdict.examples())
        .extracting(Finding::kind, Finding::order)
        .containsExactly(tuple(Finding.Kind.BEYOND_WINDOW, "first"));
    assertThat(verdict.ok()).isTrue();
  }

  @Test
  void malformedRecordsInSmallBatchesAlsoStopTheJob() {
    shop.send(order("a"));
    shop.send(many(1500, i -> garbage()));

    assertThatThrownBy(() -> shop.enrich(run -> run.batchRecords = 400))
        .hasMessageContaining("the last 1,200 records are past max_rejected");
    assertThat(shop.counts().records()).isEqualTo(800);
  }

  @Test
  void malformedRecordsStopTheJobUntilThePipelineIsFixedAndEarlierRejectsAreRetriedOnce() {
    String tipped = SCHEMA.toString().replaceFirst("]}$", ",{\"name\":\"tip\",\"type\":\"int\"}]}");
    IntFunction<byte[]> withTip =
        i -> avro(new Schema.Parser().parse(tipped), "tipped" + i, 7, "S01", "P001", 1, 1.0, 0L, 5);
    shop.send(order("a"), withTip.apply(-1), garbage());
    shop.enrich();
    shop.send(many(1000, withTip));

    assertThatThrownBy(shop::enrich)
        .hasMessageContainingAll(
            "max_rejected (50%)", "1,000 are malformed", "left over", "--retry-rejected");
    assertThat(shop.counts()).isEqualTo(new Counts(1, 2, 0, 0, 0));

    shop.write("order.avsc", tipped);
    shop.enrich(run -> run.retryRejected = true);
    shop.enrich(run -> run.retryRejected = true);
    shop.assertVerified(new Counts(1002, 1, 0, 0, 0));
  }
}
