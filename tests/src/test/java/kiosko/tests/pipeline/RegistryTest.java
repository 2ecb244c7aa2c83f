package kiosko.tests.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.primitives.Bytes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import kiosko.core.time.StopSignal;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.wire.Framing;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestRegistry;
import kiosko.tests.fixture.TestRegistry.Reply;
import kiosko.tests.fixture.Waiting;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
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
                assertThat(unknown)
                    .isEqualTo("the registry has no Avro or JSON schema with the id 99"),
            plain -> assertThat(plain).endsWith("set format: avro"));
    shop.assertVerified(new Counts(3, 2, 0, 0, 0));
  }

  @Test
  void aRecordOfAnotherNameIsNotASaleUnlessTheSchemaSaysSo() {
    shop.send(
        registry.framed(OLD.replace("Sale", "Refund"), 2, "refund"),
        registry.framed(OLD.replace("Sale", "com.till.Sale"), 2, "sale"));
    shop.enrich();
    assertThat(shop.rejectedRows("detail"))
        .singleElement()
        .asString()
        .contains("holds a Refund", "aliases");
    shop.assertVerified(new Counts(1, 1, 0, 0, 0));

    shop.write("sale.avsc", CURRENT.replace("\"Sale\",", "\"Sale\", \"aliases\": [\"Refund\"],"));
    assertThat(shop.enrich(run -> run.retryRejected = true)).isEqualTo(new Counts(2, 0, 0, 0, 0));
  }

  @Test
  void aDefaultIsThatOfTheMemberThatTheWriterLacks() {
    shop.write(
        "sale.avsc",
        """
        {"type": "record", "name": "Sale", "fields": [{"name": "id", "type": "string"},
          {"name": "discount", "default": null, "type": ["null", {"type": "record", "name": "Discount",
            "fields": [{"name": "percent", "type": "int", "default": 10}]}]},
          {"name": "till", "type": ["null", "int"], "default": 1},
          {"name": "kind", "default": null, "type": [{"type": "enum", "name": "Kind", "symbols": ["A"]}, "null"]}]}""");
    shop.send(registry.framed(OLD, 2, "old"));
    shop.enrich();

    assertThat(shop.enrichedRows("discount_percent", "till", "kind"))
        .containsExactly("null|1|null");
    shop.assertVerified(new Counts(1, 0, 0, 0, 0));
  }

  @Test
  void anIdIsLookedUpInTheSubjectsContextAndAReplicaMayLag() {
    byte[] record = registry.framed(OLD, 2, "old");
    AtomicInteger asked = new AtomicInteger();
    registry.replies.put("/schemas/ids/1", () -> Reply.schema(OLD.replace("qty", "other"), ""));
    answer(
        1,
        () ->
            asked.incrementAndGet() < 4
                ? new Reply(404, "{\"error_code\":40403}")
                : Reply.schema(OLD, ""));
    shop.send(record);
    shop.enrich();

    assertThat(shop.enrichedRows("id", "units")).containsExactly("old|2");
  }

  @Test
  void anUnusableSchemaRejectsItsRecordsAndDoesNotStopTheJob() {
    String referring = OLD.replace("]}", ", {\"name\": \"more\", \"type\": \"shop.More\"}]}");
    answer(
        1, () -> Reply.schema(OLD.replace("\"Sale\"", "\"Sale\", \"namespace\": \"my-shop\""), ""));
    answer(
        2,
        () ->
            Reply.schema(
                referring, ",'references':[{'name':'shop.More','subject':'a/b','version':3}]"));
    registry.replies.put(
        "/subjects/a%2Fb/versions/3?deleted=true",
        () -> Reply.schema("{\"type\": \"record\", \"name\": \"shop.More\", \"fields\": []}", ""));
    answer(3, () -> Reply.schema(referring, ""));
    answer(4, () -> Reply.schema("{", ""));
    answer(5, () -> Reply.schema("\"string\"", ""));
    answer(6, () -> new Reply(403, "{\"error_code\":40301,\"message\":\"denied\"}"));
    sendOneForEachIdUpTo(6);
    shop.enrich();

    assertThat(shop.enrichedRows("id")).containsExactly("sale-1", "sale-2");
    assertThat(shop.rejectedRows("detail"))
        .satisfiesExactly(
            undefined -> assertThat(undefined).contains("id 3 is not valid Avro", "More"),
            broken -> assertThat(broken).contains("id 4 is not valid Avro"),
            text -> assertThat(text).contains("id lies inside a text, and this is not valid JSON"),
            denied -> assertThat(denied).contains("refuses the schema with the id 6", "denied"));
    shop.assertVerified(new Counts(2, 4, 0, 0, 0));
  }

  @Test
  void ciphertextIsNeverStoredAsAValue() {
    String rule = ",'ruleSet':{'domainRules':[{'type':'ENCRYPT','tags':['PII']}]}";
    answer(
        1,
        () -> Reply.schema(OLD.replace("\"id\",", "\"id\", \"confluent:tags\": [\"PII\"],"), rule));
    answer(2, () -> Reply.schema(OLD, rule + ",'metadata':{'tags':{'**.id':['PII']}}"));
    answer(3, () -> Reply.schema(OLD, ",'ruleSet':{'encodingRules':[{'type':'ENCRYPT_PAYLOAD'}]}"));
    answer(4, () -> Reply.schema(OLD, rule + ",'metadata':{'tags':{'**.email':['PII']}}"));
    sendOneForEachIdUpTo(4);
    shop.enrich();

    assertThat(shop.enrichedRows("id")).containsExactly("sale-4");
    assertThat(shop.rejectedRows("detail")).allMatch(detail -> detail.contains("is encrypted"));
    shop.assertVerified(new Counts(1, 3, 0, 0, 0));
  }

  private void answer(int id, Supplier<Reply> reply) {
    registry.replies.put("/schemas/ids/" + id + "?subject=" + shop.topic + "-value", reply);
  }

  private void sendOneForEachIdUpTo(int last) {
    Schema schema = new Schema.Parser().parse(OLD);
    shop.send(
        Orders.many(
            last,
            i ->
                Bytes.concat(
                    Framing.confluentHeader(i + 1), Orders.avro(schema, 2, "sale-" + (i + 1)))));
  }

  @Test
  void anOutageAfterSomeOfABatchsOrdersHaveClaimedTheirIdsMakesNoDuplicatesOfThem() {
    shop.send(registry.framed(OLD, 2, "first"));
    shop.startJob();
    shop.awaitCounts(new Counts(1, 0, 0, 0, 0));
    registry.down = true;
    byte[][] records = Orders.many(5001, i -> registry.framed(OLD, 2, "o" + i));
    records[5000] = registry.framed(NEWER, List.of(), "newer", 3L, "till");
    shop.send(records);
    shop.awaitNotice("does not answer");

    registry.down = false;
    shop.awaitCounts(new Counts(5002, 0, 0, 0, 0));
  }

  @Test
  void aBatchThatFailsLeavesNoFileOfItsOtherTasks() {
    assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "it needs two tasks");
    try (Shop two = new Shop(2)) {
      two.write("sale.avsc", CURRENT);
      two.usePipeline(
          "format: confluent\nregistry: " + registry.url() + "\nschema: sale.avsc\nid: id\n");
      two.sendTo(0, Orders.many(1000, i -> registry.framed(OLD, 2, "o" + i)));
      two.sendTo(1, registry.framed(NEWER, List.of(), "newer", 3L, "till"));
      AtomicBoolean failed = new AtomicBoolean();
      registry.replies.put(
          "/schemas/ids/2?subject=" + two.topic + "-value",
          () -> {
            if (failed.getAndSet(true)) {
              return Reply.schema(NEWER, "");
            }
            Waiting.until(() -> parquetFilesIn(two.enriched) > 0);
            new StopSignal().pause(Duration.ofMillis(500));
            return new Reply(503, "{}");
          });

      assertThat(two.enrich()).isEqualTo(new Counts(1001, 0, 0, 0, 0));
      assertThat(two.notices).anyMatch(notice -> notice.contains("registry"));
      assertThat(parquetFilesIn(two.enriched)).isEqualTo(2);
    }
  }

  private static int parquetFilesIn(Path table) {
    return table.toFile().list((folder, name) -> name.endsWith(".parquet")).length;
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
  @Tag("slow")
  void dimensionsThatAreWithdrawnDuringAnOutageAreNeverUsed() {
    shop.write("channels.csv", "channel,label\ntill,first\n");
    shop.edit(
        "pipeline.yaml",
        yaml -> yaml + "dimensions:\n  - {path: channels.csv, join: {channel: channel}}\n");
    shop.send(registry.framed(OLD, 2, "old"));
    shop.startJob();
    shop.awaitCounts(new Counts(1, 0, 0, 0, 0));
    registry.down = true;
    shop.send(registry.framed(NEWER, List.of(), "newer", 3L, "till"));
    shop.awaitNotice("does not answer");

    shop.write("channels.csv", "channel,label\ntill,withdrawn\n");
    // Long enough for a job that is watching to load it.
    new StopSignal().pause(Duration.ofSeconds(5));
    shop.write("channels.csv", "channel,label\ntill,last\n");
    registry.down = false;

    shop.awaitCounts(new Counts(2, 0, 0, 0, 0));
    assertThat(shop.enrichedRows("label")).isSubsetOf("first", "last").hasSize(2);
  }

  @Test
  void aWrongAddressOrWrongCredentialsStopTheJobAndRejectNothing() {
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
    shop.assertVerified(new Counts(0, 1, 0, 0, 0));
  }
}
