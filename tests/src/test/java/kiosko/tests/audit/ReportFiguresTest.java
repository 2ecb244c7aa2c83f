package kiosko.tests.audit;

import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.FaultyJob;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReportFiguresTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void aColumnsValuesAllHaveTheSameDecimalPlaces() {
    enrich("decimal(18,8)", "S01:1640.8151824", "S02:7056.73209216", "S03:5");

    assertThat(report().out())
        .contains(" 1,640.81518240", " 7,056.73209216", " 5.00000000", " 8,702.54727456");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 12, 18})
  void theLargestDecimalsOfEitherSignAddUpExactly(int scale) {
    BigDecimal most = BigDecimal.valueOf(999_999_999_999_999_999L, scale);
    BigDecimal least = most.ulp();
    enrich(
        "decimal(18," + scale + ")",
        "S01:" + most,
        "S01:" + most,
        "S02:-" + most,
        "S02:" + least,
        "S03:-" + least);

    assertThat(report("--csv").out())
        .endsWith(
            format(
                "S01,2,,%s\nS02,2,,%s\nS03,1,,-%s\n",
                most.add(most), least.subtract(most), least.toPlainString()));
  }

  @Test
  void sumsOfDoublesShowNoRoundingErrorInAnyFormat() {
    enrich("double", "S01:19.99", "S02:0.1", "S02:0.2", "S03:0.30000000000000004", "S03:-0.3");
    Path page = shop.folder.resolve("report.html");

    assertThat(report("--html", page).out()).containsPattern("S02 .* 0\\.30 ");
    assertThat(page).content().contains(">0.30<", ">20.29<").doesNotContain("0.30000000000000004");
    assertThat(report("--json").out())
        .contains(
            "\"revenue\":19.99}", "\"revenue\":0.30}", "\"revenue\":0.00}", "\"revenue\":20.29}");
    assertThat(report("--csv").out()).endsWith("S01,1,,19.99\nS02,2,,0.30\nS03,2,,0.00\n");
  }

  @Test
  void errorsDoNotPileUpOverManyDoubles() {
    enrich("double", IntStream.range(0, 5000).mapToObj(i -> "S01:0.1").toArray(String[]::new));

    assertThat(report("--csv").out()).endsWith("S01,5000,,500.00\n");
  }

  @Test
  void doublesOfAnySizeAreSummedAndRanked() {
    enrich("double", "S01:1e308", "S01:1e308", "S02:5");

    assertThat(report("--csv", "--top", 1).out()).endsWith("S01,2,,2" + "0".repeat(308) + ".00\n");
  }

  @Test
  void ordersThatTheSumsLeaveOutAreCounted() throws IOException {
    enrich("double", "S01:20", "S01:1", "S01:2", "S01:null", "S09:7");
    FaultyJob.rewriteEnriched(
        shop,
        rows ->
            rows.withColumn(
                "revenue",
                expr(
                    "CASE revenue WHEN 1 THEN double('NaN') WHEN 2 THEN double('-Infinity') ELSE revenue END")));

    Cli.Result result = report("--json");
    assertThat(result.json().at("/total/revenue").asDouble()).isEqualTo(20);
    assertThat(List.of(result.err(), result.json().path("notes").toString()))
        .allSatisfy(
            notes ->
                assertThat(notes)
                    .contains(
                        "revenue is NaN or infinite in 2 orders",
                        "revenue is null in 1 order",
                        "1 unmatched"));
  }

  /** Each order is {@code STORE:REVENUE}. */
  private void enrich(String type, String... orders) {
    shop.usePipeline(
        "format: json\nfields: {id: int, store_id: string, revenue: \""
            + type
            + "?\"}\nid: [id]\ndimensions: [{path: dim_store.csv, join: {store_id: store_id}}]\n");
    shop.sendJson(
        IntStream.range(0, orders.length)
            .mapToObj(
                i ->
                    format(
                        "{\"id\":%d,\"store_id\":\"%s\",\"revenue\":%s}",
                        i, orders[i].substring(0, 3), orders[i].substring(4)))
            .toArray(String[]::new));
    shop.enrich();
  }

  private Cli.Result report(Object... options) {
    return Cli.call(
            Stream.concat(
                    Stream.of("report", "--out", shop.out, "--by", "store_id"), Stream.of(options))
                .toArray())
        .expect(0);
  }
}
