package kiosko.tests.pipeline;

import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collections;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Verdict;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ItemsTest {
  private static final String PIPELINE =
      """
      format: json
      fields: {id: string, store_id: string, shipping: decimal}
      items:
        from: basket.lines
        fields: {product_id: {type: string, from: product.id}, quantity: int, price: {type: "decimal(10,2)", format: unscaled}}
      id: id
      dimensions:
        - {path: dim_store.csv, join: {store_id: store_id}}
        - {path: dim_product.csv, join: {product_id: product_id}}
      columns:
        revenue: coalesce(quantity, 0) * price
        each: 12 div quantity
        fee: shipping * 2
      """;

  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void anOrderGivesARowForEachItemAndIsEnrichedOrRejectedWhole() {
    shop.usePipeline(PIPELINE);
    String two = order("a", item("P001", "2"), item("P002", "1"), item("P003", "1"));
    shop.sendQuoted(
        two,
        order("empty"),
        order("bad", item("P001", "1"), item("P001", "'two'")),
        order("fails", item("P001", "1"), item("P001", "0")),
        order("unknown", item("P001", "0"), item("P009", "1")),
        order("huge", Collections.nCopies(10_001, "{}").toArray(String[]::new)));
    shop.enrich();
    shop.sendQuoted(two, order("a", item("P002", "1"), item("P001", "2"), item("P003", "1")));
    shop.enrich();

    assertThat(shop.enrichedRows("id", "item_index", "city", "category", "revenue", "fee"))
        .containsExactly(
            "a|0|Bogota|Drinks|3.00|10.000000",
            "a|1|Bogota|Food|1.50|10.000000",
            "a|2|Bogota|Drinks|1.50|10.000000",
            "empty|null|Bogota|null|null|10.000000");
    assertThat(shop.rejectedRows("reason", "detail"))
        .containsExactly(
            "malformed|lines[1]: quantity is \"two\", which does not fit the type int",
            "malformed|lines[1]: each cannot be computed for this order: its expression fails or overflows",
            "unmatched|lines[1]: dim_product.csv has no row for product_id P009",
            "malformed|lines has more than 10,000 items, the limit for one order",
            "duplicate|id a is already enriched, with the same fields",
            "conflict|id a is already enriched, with other fields: product_id, quantity (see partition 0, offset 0). If the order has changed, name the fields that put its changes in order under version");
    Verdict verdict = shop.verify();
    assertThat(verdict.examples()).isEmpty();
    assertThat(verdict.counts()).isEqualTo(new Counts(2, 3, 1, 1, 1, 0, 4));

    assertThat(
            Cli.call("report", "--out", shop.out, "--by", "city", "--revenue", "fee", "--csv")
                .out())
        .endsWith("\nBogota,2,4,20.00\n");
    JsonNode byCategory =
        Cli.call("report", "--out", shop.out, "--by", "category", "--revenue", "fee", "--json")
            .json();
    assertThat(byCategory.get("rows"))
        .map(
            row ->
                row.get("category").asText()
                    + " "
                    + row.get("orders")
                    + " "
                    + row.get("units")
                    + " "
                    + row.get("revenue"))
        .containsExactly("null 1 null 10.00", "Drinks 1 3 10.00", "Food 1 1 10.00");
    assertThat(byCategory.get("total")).hasToString("{\"orders\":2,\"units\":4,\"revenue\":20.00}");
  }

  @Test
  void ordersAtTheLimitSpanChunksAndOneThatWasUnmatchedIsRetriedWithAllItsItems() {
    shop.usePipeline(PIPELINE);
    String[] most = Collections.nCopies(10_000, item("P001", "1")).toArray(String[]::new);
    shop.sendQuoted(
        order("a", item("P001", "1")),
        order("b", most),
        order("c", most).replace("S01", "S09"),
        order("d", most).replace("S01", "S09"),
        order("b", most));
    assertThat(shop.enrich()).isEqualTo(new Counts(2, 0, 2, 1, 0, 0, 10_001));

    shop.addStore("S09");
    shop.enrich();

    shop.assertVerified(new Counts(4, 0, 0, 1, 0, 0, 30_001));
  }

  private static String order(String id, String... items) {
    return format(
        "{'id': '%s', 'basket': {'lines': [%s]}, 'store_id': 'S01', 'shipping': 5}",
        id, String.join(",", items));
  }

  private static String item(String product, String quantity) {
    return format("{'product': {'id': '%s'}, 'quantity': %s, 'price': 150}", product, quantity);
  }
}
