package kiosko.tests.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPOutputStream;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayTest {
  private static final String FIELDS =
      """
      timezone: Europe/Madrid
      fields:
        id: int
        note: {type: "string?", from: meta.note}
        price: "decimal(30,2)"
        day: {type: date, format: dd/MM/yyyy}
        at: timestamp
        paid: boolean
        weight: double
      id: id
      """;
  private static final String HEADER = "id;meta.note;price;day;at;paid;weight\n";

  @AutoClose private final Shop shop = new Shop(1);

  @ParameterizedTest
  @ValueSource(strings = {"avro", "json"})
  void everyTypeComesThroughInEitherFormat(String wireFormat) {
    shop.usePipeline("format: " + wireFormat + "\n" + FIELDS);
    shop.replay(shop.write("orders.csv", HEADER + row(1) + "2;;-0,5;02/01/2026;2026-07-01;no;2\n"));
    shop.enrich();

    assertThat(shop.enrichedRows("id", "note", "price", "day", "at", "paid", "weight"))
        .containsExactly(
            "1|a;ñ|1234567890123456789012.50|2026-01-02|2026-01-02T22:30:00Z|true|0.25",
            "2|null|-0.50|2026-01-02|2026-06-30T22:00:00Z|false|2.0");
    assertThat(DuckDb.onTable(shop.enriched, "SELECT sum(price) FROM t"))
        .containsExactly("1234567890123456789012.00");
    shop.assertVerified(new Counts(2, 0, 0, 0, 0));
  }

  @Test
  void noRowIsSentTwiceThoughTheFileGrowsMovesOrIsGzipped() throws IOException {
    shop.usePipeline(FIELDS);
    assertThat(shop.replay(shop.write("orders.csv", HEADER + row(1) + row(2))).sentNow())
        .isEqualTo(2);
    assertThat(shop.replay(shop.folder.resolve("orders.csv")).sentNow()).isZero();
    try (OutputStream gzip =
        new GZIPOutputStream(Files.newOutputStream(shop.folder.resolve("more.csv.gz")))) {
      gzip.write((HEADER + row(1) + row(2) + row(3)).getBytes(UTF_8));
    }
    assertThat(shop.replay(shop.folder.resolve("more.csv.gz")).sentNow()).isEqualTo(1);
    assertThat(shop.replay(shop.write("another.csv", HEADER + row(4))).sentNow()).isEqualTo(1);

    assertThatThrownBy(
            () -> shop.replay(shop.write("orders.csv", HEADER + row(1) + row(9) + row(2) + row(3))))
        .hasMessageContainingAll("differs", "--append");
    assertThat(TestKafka.committedRecords(shop.topic))
        .map(record -> new String(record.key(), UTF_8))
        .containsExactly("1", "2", "3", "4");
  }

  @Test
  void aRowThatDoesNotFitStopsTheReplayBeforeAnythingIsSent() {
    shop.usePipeline("fields: {id: int, store: {type: string, from: store.id}}\nid: id\n");
    Path file =
        shop.write(
            "orders.jsonl",
            "{\"id\": 1, \"store\": {\"id\": \"S1\"}}\n\n{\"id\": \"two\", \"store\": {\"id\": \"S1\"}}\n");

    assertThatThrownBy(() -> shop.replay(file))
        .hasMessageContaining("orders.jsonl, line 3: id is \"two\"");
    assertThat(TestKafka.committedRecords(shop.topic)).isEmpty();
  }

  @Test
  void aJsonLineIsSentAsItIs() {
    String lines =
        """
        {"total": 10.0, "id": "A1", "till": {"n": [1e2, "é"]}}
        {"id":"A2","units":"1","total":"20.50"}
        """;
    shop.usePipeline(
        "format: json\nfields: {id: string, units: 'int?', total: 'decimal(10,2)'}\nid: id\n");

    shop.replay(shop.write("orders.jsonl", "\uFEFF" + lines.replace("\n", "\r\n\r\n")));

    assertThat(TestKafka.committedRecords(shop.topic))
        .map(record -> new String(record.value(), UTF_8))
        .containsExactlyElementsOf(lines.lines().toList());
  }

  @Test
  void checkCountsTheOrdersOfAFileOrRefusesItWithTheLine() {
    shop.usePipeline("fields: {id: string, total: decimal}\nid: id\n");
    String rows = "id,total\nA1,10.00\nA2,20.50\n";
    Object[] check = {
      "check", "--pipeline", shop.pipeline, "--from", shop.write("orders.csv", rows)
    };
    assertThat(Cli.call(check).expect(0).out()).contains("orders.csv: 2 rows");

    shop.write("orders.csv", rows + "Total,30.50\n");
    assertThat(Cli.call(check).expect(2).err()).contains("orders.csv, line 4", "a row of totals");
  }

  @Test
  void initDraftsAPipelineThatEnrichesItsFiles() {
    Path orders =
        shop.write(
            "My Sales.csv",
            "Order ID,Line,ProductID,Qty,Price,Date\n1,1,7,2,$1.50,2026-01-02\n1,2,8,1,0.25,2026-01-02\n2,1,7,1,1.50,2026-01-03\n");
    Path groups = shop.write("groups.csv", "id;name\n1;Drinks\n");
    Path products =
        shop.write("products.csv", "product_id,name,price,group_id\n7,Tea,2.00,1\n8,Milk,0.30,1\n");
    Project.delete(shop.pipeline);

    Cli.call("init", orders, groups, products, "--pipeline", shop.pipeline).expect(0);
    assertThat(Cli.call("init", orders, "--pipeline", shop.pipeline).expect(2).err())
        .contains("overwrites nothing");
    assertThat(Cli.call("check", "--pipeline", shop.pipeline).expect(0).out())
        .contains("products.csv: 2 rows, 58 bytes")
        .containsPattern("7 +Tea +2.00");
    shop.replay(orders);
    shop.enrich();

    assertThat(shop.enrichedRows("order_id", "name", "products_price", "groups_name", "revenue"))
        .containsExactly(
            "1|Tea|2.000000|Drinks|3.000000",
            "1|Milk|0.300000|Drinks|0.250000",
            "2|Tea|2.000000|Drinks|1.500000");
  }

  private static String row(int id) {
    return id
        + ";\"a;ñ\";1.234.567.890.123.456.789.012,5;02/01/2026;2026-01-02 11:30 PM;yes;0,25\n";
  }
}
