package kiosko.tests.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import kiosko.tables.ledger.Counts;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestRegistry;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RegistryTest {
  private static final String OLD =
      """
      {"type": "record", "name": "Sale", "fields": [{"name": "qty", "type": "int"}, {"name": "id", "type": "string"}]}""";
  private static final String CURRENT =
      """
      {"type": "record", "name": "Sale", "fields": [{"name": "id", "type": "string"},
        {"name": "units", "type": "long", "aliases": ["qty"]}, {"name": "channel", "type": "string", "default": "till"}]}""";
  private static final String NEWER =
      """
      {"type": "record", "name": "Sale", "fields": [{"name": "tags", "type": {"type": "array", "items": "string"}},
        {"name": "id", "type": "string"}, {"name": "units", "type": "long"}, {"name": "channel", "type": ["null", "string"]}]}""";

  @AutoClose private final Shop shop = new Shop(1);
  @AutoClose private final TestRegistry registry = new TestRegistry();

  @BeforeEach
  void useRegistry() {
    shop.write("sale.avsc", CURRENT);
    shop.usePipeline(
        "format: confluent\nregistry: " + registry.url() + "\nschema: sale.avsc\nid: id\n");
  }

  @Test
  void mixedVersionsResolveToThePipelinesSchemaAndWrongFramingIsAdvisedOn() {
    shop.replay(shop.write("sales.csv", "id,units,channel\nours,1,web\n"));
    shop.send(
        registry.framed(OLD, 2, "old"),
        registry.framed(NEWER, List.of("x"), "newer", 3L, "app"),
        new byte[] {0, 0, 0, 0, 99, 2, 'a', 2},
        Orders.avro(new Schema.Parser().parse(CURRENT), "plain", 1L, "web"));
    shop.enrich();

    assertThat(shop.enrichedRows("id", "units", "channel"))
        .containsExactly("ours|1|web", "old|2|till", "newer|3|app");
    assertThat(shop.rejectedRows("detail"))
        .satisfiesExactly(
            unknown ->
                assertThat(unknown).isEqualTo("the registry has no Avro schema with the id 99"),
            plain -> assertThat(plain).endsWith("set format: avro"));
    shop.assertBalanced(new Counts(3, 2, 0, 0, 0));
  }

  @Test
  void aRegistryThatIsDownMakesTheJobWaitAndRejectsNothing() {
    shop.send(registry.framed(OLD, 2, "old"));
    registry.down = true;
    shop.startJob();
    shop.awaitNotice("does not answer");
    assertThat(shop.counts()).isEqualTo(Counts.ZERO);

    registry.down = false;
    shop.awaitCounts(new Counts(1, 0, 0, 0, 0));
  }

  @Test
  void aWrongAddressOrWrongCredentialsRejectNothingEither() {
    shop.send(registry.framed(OLD, 2, "old"));
    registry.requiredCredentials = "me:hunter2";
    assertThatThrownBy(shop::enrich).hasMessageContainingAll("HTTP 401", "KIOSKO_REGISTRY_AUTH");

    registry.requiredCredentials = null;
    shop.edit("pipeline.yaml", yaml -> yaml.replace(registry.url(), registry.url() + "/typo"));
    assertThatThrownBy(shop::enrich).hasMessageContaining("HTTP 404");
    assertThat(shop.counts()).isEqualTo(Counts.ZERO);
  }

  @Test
  void aFramedRecordNeverPassesForPlainAvro() {
    // Five small numbers and a text: the header's bytes fit the numbers, and the real record fits
    // in the text.
    shop.usePipeline("fields: {a: int, b: int, c: int, d: int, text: string}\nid: text\n");
    shop.send(new byte[] {0, 0, 0, 0, 12, 2, 4, 6, 8, 2, 'x'});
    shop.enrich();

    assertThat(shop.rejectedRows("detail"))
        .singleElement()
        .asString()
        .endsWith("set format: confluent");
    shop.assertBalanced(new Counts(0, 1, 0, 0, 0));
  }
}
