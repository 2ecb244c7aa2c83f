package kiosko.tests.correct;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.tests.correct.WebShop.ANA;
import static kiosko.tests.correct.WebShop.BEN;
import static kiosko.tests.correct.WebShop.assertSound;
import static kiosko.tests.correct.WebShop.order;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.FaultyJob;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RestateTest {
  @AutoClose private final Shop shop = new Shop(1);

  @BeforeEach
  void fill() {
    WebShop.setUp(shop);
    shop.sendQuoted(
        order("a", 1, ANA, 1, "x"),
        order("a", 2, ANA, 1, "x", "y"),
        order("b", 1, BEN, 2, "x"),
        order("c", 1, BEN, 1, "y"),
        order("d", 1, BEN, 1, "x"),
        "{'id':'d','v':2,'gone':true}",
        order("parked", 1, BEN, 1, "z"));
    shop.enrich();
  }

  @Test
  void thePreviewShowsTheOtherItemsThatWouldChangeToo() {
    shop.write("products.csv", "sku,cost\nx,3\ny,4\n");

    assertThat(shop.call("restate", "--where", "sku = 'x'").expect(2).err())
        .contains(
            "Of 5 rows, 5 would change",
            "1 item that --where does not match",
            "such as cost 2 → 4.");
  }

  @Test
  void aWrongCostIsCorrectedForOneDayInEveryTableAndInTheTopic() throws IOException {
    shop.write("products.csv", "sku,cost\nx,4\ny,2\nz,3\n");

    JsonNode done =
        shop.call("restate", "--where", "sku = 'x' and date(at) = '2026-03-01'", "--yes", "--json")
            .expect(0)
            .json();

    assertThat(done.get("columns").toString())
        .isEqualTo(
            "[{'name':'cost','rows':3,'from':'1','to':'4'},{'name':'margin','rows':3,'from':'9','to':'6'}]"
                .replace('\'', '"'));
    assertThat(
            shop.currentRows(
                "id",
                "sku",
                "margin",
                "commit_sequence",
                "restated_sequence",
                "dimensions_version",
                "first_dimensions_version"))
        .containsExactlyInAnyOrder(
            "a|x|6|1|2|2|1",
            "a|y|8|1|2|2|1",
            "b|x|9|1|null|1|null",
            "c|y|8|1|null|1|null",
            "parked|z|7|3|null|2|null");
    assertSound(shop);
    assertThat(shop.verify().published().rowsBehind()).isEqualTo(5);

    shop.sendQuoted(order("a", 2, ANA, 1, "x", "y"), order("e", 1, ANA, 3, "x"));
    Project.delete(shop.folder.resolve("out/_kiosko/index"));
    assertThat(shop.enrich().duplicate()).isOne();
    assertSound(shop);
    assertThat(published("a")).hasSize(6).last().asString().contains("\"restated_sequence\":2");
    assertThat(shop.call("status", "--bootstrap-server", TestKafka.connection()).out())
        .contains("restate of 4 rows, in commit 2", "up to date");

    for (String change :
        List.of(
            "cost|if(id = 'a', 1, cost)",
            "email|if(id = 'a', lower(mailbox) || ' ', email)",
            "restated_sequence|restated_sequence * 99")) {
      Shop.Backup whole = shop.backUp();
      FaultyJob.rewriteEnriched(
          shop,
          rows ->
              rows.withColumn(
                  change.substring(0, change.indexOf('|')),
                  expr(change.substring(change.indexOf('|') + 1))));
      assertThat(shop.verify().wrong()).as(change).isPositive();
      whole.restore();
    }
    TestSpark.onDelta(shop.enriched, "UPDATE %s SET cost = 0 WHERE id = 'b'");
    assertThat(shop.verify().ok()).isFalse();
  }

  @Test
  void aChangedExpressionAndANewColumnReachOldRowsWhoseFieldsStayAsTheyWereRead() {
    shop.edit(
        "pipeline.yaml",
        yaml ->
            yaml.replace("price - cost", "price - 2 * cost, half: price / 2")
                .replace(
                    "gone: 'boolean?'", "gone: 'boolean?', note: {type: 'string?', from: email}"));
    assertThatThrownBy(shop::enrich).hasMessageContaining("compute those rows again with restate");

    shop.call("restate", "--all", "--yes").expect(0);
    shop.write("products.csv", "sku,cost\nx,3\ny,2\n");
    shop.call("restate", "--where", "id = 'b'", "--yes").expect(0);
    shop.sendQuoted(order("b", 1, BEN, 2, "x"));
    Project.delete(shop.folder.resolve("out/_kiosko/index"));
    Project.delete(shop.current);

    assertThat(shop.enrich().duplicate()).isOne();
    assertThat(shop.currentRows("id", "margin", "half", "note"))
        .containsExactlyInAnyOrder("a|8|5.0|null", "a|6|5.0|null", "b|4|5.0|null", "c|6|5.0|null");
    assertSound(shop);
    assertThat(published("b")).as("restated twice before the publisher ran").hasSize(2);
    assertThat(shop.verify().published().rowsBehind()).isZero();
  }

  @Test
  void nothingChangesWithoutConsentOrForASlipOrIfARowWouldFail() {
    long sequence = PinnedTables.require(shop.out).record().sequence();
    assertThat(shop.call("restate", "--where", "sku = 'y'").expect(0).err())
        .contains("0 would change");
    shop.write("products.csv", "sku,cost\nx,-2147483648\ny,5\n");

    assertThat(refusal("--where", "id = 'c'"))
        .contains("1 would change", "cost", "2 → 5", "add --yes");
    assertThat(refusal("--where", "id = 'b'", "--yes"))
        .contains("b (partition 0, offset 2)", "margin cannot be computed");
    assertThat(refusal("--where", "id = 'nobody'", "--yes")).contains("matches nothing");
    assertThat(refusal("--where", "v > 0", "--yes")).contains("matches everything", "--all");
    assertThat(refusal("--where", "1 = 1", "--yes")).contains("names no column");
    assertThat(refusal("--where", "cots = 1", "--yes")).contains("Did you mean cost?");
    shop.write("products.csv", "sku,cost\nx,1\n");
    assertThat(refusal("--where", "id = 'a'", "--yes"))
        .contains("lines[1]: products.csv has no row for sku y");
    assertThat(PinnedTables.require(shop.out).record().sequence()).isEqualTo(sequence);

    shop.startJob();
    shop.await(shop.out::isLocked);
    assertThat(refusal("--all", "--yes")).contains("Stop it");
  }

  private String refusal(Object... options) {
    Cli.Result result = shop.call("restate", options).expect(2);
    return result.err();
  }

  private List<String> published(String id) {
    TestKafka.awaitStable(WebShop.output(shop));
    return TestKafka.committedRecords(WebShop.output(shop)).stream()
        .filter(record -> new String(record.key(), UTF_8).equals(id))
        .map(record -> new String(record.value(), UTF_8))
        .toList();
  }

  @Test
  void anOrderThatWasDeletedAndCameBackIsInCurrentOnce() {
    shop.sendQuoted(
        order("e", 1, BEN, 1, "x"),
        "{'id':'e','v':2,'gone':true}",
        order("e", 3, BEN, 1, "x"),
        order("f", 1, BEN, 1, "x"),
        "{'id':'f','v':2,'gone':true}");
    shop.enrich();
    shop.write("products.csv", "sku,cost\nx,4\ny,2\n");

    shop.call("restate", "--all", "--yes").expect(0);

    assertThat(shop.currentRows("id", "v", "cost"))
        .containsExactlyInAnyOrder("a|2|4", "a|2|2", "b|1|4", "c|1|2", "e|3|4");
    WebShop.assertSound(shop);
  }
}
