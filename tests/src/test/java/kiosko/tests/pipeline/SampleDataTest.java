package kiosko.tests.pipeline;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.wire.JsonTree;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Published samples that may not be copied into the project. Their totals were computed apart from
 * Kiosko.
 */
class SampleDataTest {
  private static final Path DATA =
      Project.ROOT.resolve(System.getProperty("kiosko.samples", "../shared/data")).normalize();

  @AutoClose private final Shop shop = new Shop();

  @BeforeAll
  static void requireSamples() {
    Assumptions.assumeTrue(Files.isDirectory(DATA), "There are no samples in " + DATA);
  }

  @Test
  @Tag("slow")
  void theCoffeeShopsTotalsAreRightToTheCentAndABadIdIsNamed() {
    Path samples = DATA.resolve("coffee-shop");
    shop.write(
        "pipeline.yaml",
        Project.read(samples.resolve("pipeline.yaml")).replace("path: ", "path: " + samples + "/"));
    shop.replay(samples.resolve("sales_receipt.csv"));
    shop.enrich();

    shop.assertVerified(new Counts(49_894, 0, 0, 0, 0));
    assertThat(Cli.call("report", "--out", shop.out, "--by", "sales_outlet_id").out())
        .containsPattern("3 .* 77,482.73")
        .containsPattern("5 .* 77,200.57")
        .containsPattern("8 .* 79,528.25")
        .containsPattern("total .* 234,211.55");
    assertThat(DuckDb.onTable(shop.enriched, "SELECT sum(list_revenue) FROM t"))
        .containsExactly("234505.400000");

    Project.delete(shop.folder.resolve("out"));
    shop.edit("pipeline.yaml", yaml -> yaml.replaceAll("(?m)^id: .*", "id: [transaction_id]"));
    assertThatThrownBy(shop::enrich)
        .hasMessageContaining("id: [transaction_id] does not identify an order");
    shop.edit("pipeline.yaml", yaml -> yaml + "\non_conflict: keep_first\n");
    shop.enrich();
    shop.assertVerified(new Counts(4203, 0, 0, 0, 45_691));
  }

  @Test
  void northwindsChainedJoinNeedsOnlyInit() {
    Path samples = DATA.resolve("northwind");
    Project.delete(shop.pipeline);
    Cli.call(
            "init",
            samples.resolve("order-details.csv"),
            samples.resolve("categories.csv"),
            samples.resolve("products.csv"),
            "--pipeline",
            shop.pipeline)
        .expect(0);
    shop.edit(
        "pipeline.yaml",
        yaml ->
            yaml.replace(
                "\ncolumns:\n", "\ncolumns:\n  net: quantity * unitprice * (1 - discount)\n"));
    shop.replay(samples.resolve("order-details.csv"));
    shop.enrich();

    shop.assertVerified(new Counts(2155, 0, 0, 0, 0));
    assertThat(
            DuckDb.onTable(
                shop.enriched,
                "SELECT sum(revenue), sum(revenue) FILTER (categoryname = 'Beverages'), sum(net)::DECIMAL(18,4) FROM t"))
        .containsExactly("1354458.590000|286526.950000|1265793.0395");
  }

  @ParameterizedTest
  @CsvSource({"1, false", "2, false", "3, true"})
  @Tag("slow")
  void theWebShopsTotalsAreRightToTheCentAlsoWhenItsSecondHalfComesFirst(int seed, boolean swapped)
      throws IOException {
    Assumptions.assumeTrue(
        shell("command -v kcat && command -v python3").exitCode() == 0,
        "kcat or python3 is not installed");
    shell("python3 \"$2\" . 20000 " + seed).expect(0);
    shop.edit("pipeline.yaml", yaml -> yaml.replace("topic: webshop", "topic: " + shop.topic));
    for (String half : swapped ? List.of("tail -n +20001", "head -n 20000") : List.of("cat")) {
      shell(half + " orders.jsonl | kcat -P -b $0 -t $1").expect(0);
      shop.enrich();
    }

    JsonNode expected =
        JsonTree.MAPPER.readTree(Project.read(shop.folder.resolve("expected.json")));
    shop.assertVerified(
        new Counts(
            expected.get("enriched").asLong(),
            0,
            0,
            expected.get("duplicate").asLong(),
            0,
            expected.get("filtered").asLong(),
            expected.get("enriched_rows").asLong()));
    assertThat(shop.counts().records()).isEqualTo(expected.get("records").asLong());
    assertThat(
            DuckDb.onTable(
                shop.current, "SELECT count(DISTINCT order_id), count(*), sum(revenue) FROM t"))
        .containsExactly(
            Stream.of("orders", "rows", "revenue")
                .map(name -> expected.get("current_" + name).asText())
                .collect(joining("|")));
    JsonNode total = Cli.call("report", "--out", shop.out, "--json").json().get("total");
    assertThat(total.get("orders") + " " + total.get("revenue"))
        .isEqualTo(expected.get("current_orders") + " " + expected.get("current_revenue").asText());
  }

  private Cli.Result shell(String script) {
    return new Cli(
            Path.of("bash"),
            shop.folder,
            Map.of(),
            "-c",
            script,
            TestKafka.connection(),
            shop.topic,
            DATA.resolve("webshop/generate.py"))
        .finish();
  }
}
