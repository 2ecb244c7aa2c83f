package kiosko.tests.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Orders that {@code produce} generates for a user's pipeline. */
class FittedOrdersTest {
  private static final String PIPELINE =
      """
      fields:
        sale: {type: long, from: head.number}
        kind: string
        status: string
        shop: string
        sold_at: {type: timestamp, format: "dd/MM/yyyy HH:mm"}
        revision: int
        note: string?
      items: {from: lines, fields: {sku: int, quantity: int, price: "decimal(6,2)"}}
      id: sale
      version: [revision]
      where: kind IN ('sale', 'return')
      deleted: status = 'void'
      dimensions:
        - path: shops.csv
          join: {shop: shop}
          valid: {at: sold_at, from: opened, to: closed}
        - {path: regions.csv, join: {region: region}}
        - {path: skus.csv, join: {sku: sku, shop: sold_in}}
      columns: {revenue: quantity * price}
      """;

  @AutoClose private final Shop shop = new Shop(2);

  @ParameterizedTest
  @ValueSource(strings = {"json", "avro"})
  void allAreEnrichedButTheFewThatAreMeantNotToBe(String format) {
    shop.write(
        "shops.csv",
        "shop,region,opened,closed\nA,North,2001-01-01T00:00:00Z,2002-01-01T00:00:00Z\nB,South,2020-01-01T00:00:00Z,\n");
    shop.write("regions.csv", "region,manager\nNorth,N\nSouth,S\n");
    shop.write("skus.csv", "sku,sold_in,name\n11,A,x\n12,A,y\n13,B,z\n");
    shop.usePipeline("format: " + format + "\n" + PIPELINE);

    Cli.call(shop.command("produce", List.of("--orders", "200"))).expect(0);
    Cli.call(shop.command("produce", List.of("--orders", "320"))).expect(0);
    Counts counts = shop.enrich();

    assertThat(counts.records()).as("a third of those after the first 20 change").isEqualTo(420);
    assertThat(counts.filtered()).isBetween(5L, 50L);
    assertThat(counts.malformed() + counts.unmatched() + counts.duplicate()).isZero();
    assertThat(counts.rows()).isGreaterThan(2 * counts.enriched());
    assertThat(shop.enrichedRows("deleted", "manager")).contains("true|null", "false|N", "false|S");
    assertThat(shop.verify().missing()).isZero();
  }

  @Test
  void aPipelineThatItCannotFitIsRefused() {
    shop.usePipeline("format: json\nfields: {paid: boolean}\nid: paid\n");

    assertThat(Cli.call(shop.command("produce", List.of("--orders", "5"))).expect(2).err())
        .contains("Cannot generate orders", "--from");
  }
}
