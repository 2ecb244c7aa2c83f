package kiosko.tests.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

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
}
