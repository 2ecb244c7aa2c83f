package kiosko.tests.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.Shard;
import kiosko.producer.send.GeneratedSource;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Verdict;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestRegistry;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class InitTest {
  @AutoClose private final Shop shop = new Shop(2);

  @Test
  void aWebShopsTopicGivesADraftThatRunsAndTheSeedChecksItsOwnPipeline() {
    shop.produce(
        new GeneratedSource(
            DataSet.of(
                DataSet.Kind.WEBSHOP, 7, Catalog.KIOSKO, new Dirt(0.02, 0.02, 0.02, 0, 0.01)),
            3500,
            Shard.WHOLE,
            null));
    Project.delete(shop.pipeline);
    CatalogFiles.write(DataSet.Kind.WEBSHOP, Catalog.KIOSKO, shop.topic, shop.folder);
    Counts counts = shop.enrich();
    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).as("%s", verdict).isTrue();
    assertThat(verdict.seed().expected()).isEqualTo(counts);
    assertThat(verdict.seed().others()).isZero();
    assertThat(
            List.of(
                counts.filtered(),
                counts.malformed(),
                counts.unmatched(),
                counts.duplicate(),
                counts.rows() - counts.enriched(),
                3500 - verdict.current().orders()))
        .allMatch(count -> count > 0);

    assertThat(draft("dim_store.csv", "dim_product.csv"))
        .contains(
            "from: line_items",
            "id: [id]",
            "test: boolean?",
            "version: [updated_at]",
            "where: \"event IN ('order')\"",
            "# deleted: status = 'voided'",
            "join: {store_id: store_id}",
            "join: {product_id: product_id}",
            "revenue: quantity * unit_price",
            "# Unsure: ");
    JsonNode sample =
        Cli.call(shop.command("check", List.of("--sample", "500", "--json")))
            .expect(0)
            .json()
            .get("sample");
    assertThat(sample.get("records").asInt()).isEqualTo(500);
    assertThat(sample.get("enriched").asInt())
        .isGreaterThan(450)
        .isLessThan(sample.get("rows").asInt());
    assertThat(sample.at("/first_rows/0/city").asText()).isIn("Bogota", "Lima", "Santiago");
    assertThat(sample.at("/dimensions/0/matched").asInt())
        .isGreaterThan(450)
        .isLessThan(sample.at("/dimensions/0/lookups").asInt());
    assertThat(
            sample
                .get("causes")
                .valueStream()
                .filter(cause -> cause.get("reason").asText().equals("unmatched"))
                .mapToInt(cause -> cause.get("records").asInt())
                .sum())
        .isEqualTo(sample.get("unmatched").asInt())
        .isPositive();
  }

  @Test
  void anEnvelopeIsRecognisedWithItsKeyAndItsEncodedValues() {
    shop.sendKeyed(
        0,
        IntStream.range(0, 3)
            .mapToObj(
                i ->
                    format(
                        "{'nr': %d}|{'before': null, 'after': {'nr': %1$d, 'total': 'B88=', 'placed_at': 1772442900048491}, 'op': 'c'}",
                        i))
            .toArray(String[]::new));

    assertThat(draft())
        .contains(
            "envelope: debezium",
            "id: [nr]",
            "format: base64",
            "format: epoch_micros",
            "# Unsure: total is taken for a decimal in base64");
    assertThat(Cli.call(shop.command("check", List.of("--sample", "10"))).expect(0).out())
        .contains("3 enriched")
        .containsPattern("total +19.99")
        .contains("2026-03-02T09:15:00.04");
  }

  @Test
  void aRegistrysHeaderNeedsItsAddressAndAnIdMayBeOnlyInTheKey() {
    try (TestRegistry registry = new TestRegistry()) {
      String schema =
          "{\"type\": \"record\", \"name\": \"Sale\", \"fields\": [{\"name\": \"sold\", \"type\": {\"type\": \"long\", \"logicalType\": \"timestamp-millis\"}}]}";
      shop.send(
          IntStream.range(0, 3)
              .mapToObj(
                  i ->
                      new ProducerRecord<>(
                          shop.topic,
                          ("A-" + i).getBytes(UTF_8),
                          registry.framed(schema, Orders.NOON.toEpochMilli())))
              .toList());

      assertThat(
              Cli.call(
                      "init",
                      "--topic",
                      shop.topic,
                      "--bootstrap-server",
                      TestKafka.connection(),
                      "--pipeline",
                      "-")
                  .expect(2)
                  .err())
          .contains("--registry");
      assertThat(draft("--registry=" + registry.url()))
          .contains(
              "format: confluent",
              "sold: timestamp",
              "key_format: string",
              "order_id: {type: string, from: \"$key\"}");
      assertThat(Cli.call(shop.command("check", List.of("--sample", "10"))).expect(0).out())
          .contains("3 enriched");
    }
  }

  @Test
  void jsonLinesGiveADraftWhoseLinesCanBeCheckedAndSent() {
    Path orders =
        shop.write(
            "Shop Orders.jsonl",
            "{\"id\": 1, \"items\": [{\"id\": 5, \"qty\": 2, \"price\": 1.5}, {\"id\": 6, \"qty\": 1, \"price\": 2}]}\n{\"id\": 2, \"items\": []}\n");
    Project.delete(shop.pipeline);
    Cli.call("init", orders, "--pipeline", shop.pipeline).expect(0);

    assertThat(Project.read(shop.pipeline))
        .contains(
            "topic: shop_orders", "item_id: {type: string, from: id}", "revenue: qty * price");
    assertThat(Cli.call("check", "--pipeline", shop.pipeline, "--from", orders).expect(0).out())
        .contains("2 enriched; 3 rows");
    assertThat(shop.replay(orders).sent()).isEqualTo(2);
  }

  @Test
  void aDraftIsNotMisledByAnOrdersTotalsOrByValuesThatVary() {
    Path orders =
        shop.write(
            "orders.jsonl",
            IntStream.range(0, 100)
                .mapToObj(
                    i ->
                        format(
                            "{\"id\": %d, \"schema_version\": 1, \"total_quantity\": 3, \"note\": \"%s\", \"coupon\": %s, \"items\": [{\"quantity\": 2, \"price\": 1.5}]}\n",
                            i,
                            i == 7 ? "{\\\"a\\\": 1}" : "ring",
                            i % 2 == 0 ? "[]" : "{\"code\": 1}"))
                .collect(joining()));

    assertThat(Cli.call("init", orders, "--pipeline", "-").expect(0).out())
        .contains("revenue: quantity * price", "note: string", "# Unsure: coupon is left out")
        .doesNotContain("note_a", "coupon_code", "\nversion:");
  }

  @Test
  void anIdInTheKeyHasVersionsAndASampleOfOnlyDeletionsFails() {
    shop.sendKeyed(
        0,
        IntStream.range(0, 6)
            .mapToObj(
                i ->
                    format(
                        "A-%d|{'eventType': 'orders/%s', 'updatedAt': '2026-03-02T09:1%d:00Z'}",
                        i % 4, i == 5 ? "cancelled" : "paid", i))
            .toArray(String[]::new));

    assertThat(draft())
        .contains(
            "id: [order_id]", "version: [updatedat]", "# deleted: eventtype = 'orders/cancelled'");

    shop.edit(
        "pipeline.yaml",
        yaml ->
            yaml.replace("# deleted", "deleted")
                .replace("\nfields:\n", "\nfields:\n  shop: {type: string, from: $header.Shop}\n"));
    assertThat(Cli.call(shop.command("check", List.of("--sample", "10"))).expect(1).out())
        .contains(
            "1 would delete their order",
            "5 malformed, such as",
            "the header spelled exactly Shop");
  }

  private String draft(String... more) {
    Project.delete(shop.pipeline);
    Cli.call(
            shop.command(
                "init",
                List.of("--topic", shop.topic),
                Stream.of(more)
                    .map(word -> word.startsWith("--") ? word : shop.folder.resolve(word))
                    .toArray()))
        .expect(0);
    return Project.read(shop.pipeline);
  }
}
