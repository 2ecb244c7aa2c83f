package kiosko.tests.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Longs;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Verdict;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class VersionsTest {
  private static final String PIPELINE =
      """
      format: json
      fields: {id: string, v: int, kind: string, status: string, store_id: string, amount: decimal}
      id: id
      version: v
      where: kind = 'order' AND v BETWEEN 0 AND 99
      deleted: status = 'void'
      dimensions:
        - {path: dim_store.csv, join: {store_id: store_id}}
      columns: {revenue: amount * 2}
      """;

  @AutoClose private final Shop shop = new Shop(2);

  @Test
  void theHighestVersionIsCurrentWhateverTheOrderOfArrivalAndADeletedOrderStaysGone() {
    shop.usePipeline(PIPELINE);
    shop.sendQuoted(
        order("a", 2, 20),
        order("b", 1, 10),
        order("c", 1, 10),
        "{'id': 'c', 'v': 3, 'status': 'void'}",
        "{'kind': 'click', 'v': 1, 'amount': [1]}",
        "{'id': 'e', 'v': 2, 'status': 'void'}");
    shop.enrich();
    shop.sendQuoted(
        order("a", 1, 10),
        order("b", 2, 20),
        order("c", 2, 20),
        order("e", 3, 30),
        order("b", 2, 20),
        order("a", 3, 30).replace("S01", "S09"),
        order("d", 1, 10).replace("'v': 1", "'v': null"));
    shop.enrich();

    assertThat(shop.currentRows("id", "v", "city", "revenue"))
        .containsExactly("a|2|Bogota|40.000000", "b|2|Bogota|40.000000", "e|3|Bogota|60.000000");
    assertThat(TestSpark.onDelta(shop.current, "SELECT id FROM %s")).hasSize(3);
    assertThat(shop.enrichedRows("deleted", "id", "v", "city", "revenue"))
        .contains("true|c|3|null|null");
    assertThat(shop.rejectedRows("reason", "order_key", "detail"))
        .contains(
            "malformed|null|v is part of the version, but has no value",
            "duplicate|{\"id\":\"b\",\"v\":\"2\"}|id b, v 2 is already enriched, with the same fields");
    assertThat(call("verify").expect(0).out())
        .startsWith(
            "PASS: 9 order versions enriched exactly once; every record accounted for. current has the highest version of 3 orders.")
        .contains("1 filtered, 1 order whose newest version is rejected");
    assertThat(call("status").out())
        .containsPattern("filtered +1\n")
        .containsPattern("current +up to date");
    Cli.Result report = Cli.call("report", "--out", shop.out, "--by", "city", "--csv");
    assertThat(report.out()).endsWith("\nBogota,3,,140.00\n");
    assertThat(report.err()).contains("The newest version of 1 order is in rejected");

    shop.addStore("S09");
    shop.startJob();
    shop.await(() -> shop.currentRows("id", "v").contains("a|3"));
  }

  @Test
  void aChangeThatWhereLeftOutBeforeItsOrderCameFailsTheAuditAsDoesAMissingCurrent() {
    shop.usePipeline(PIPELINE);
    shop.sendQuoted(order("late", 100, 10), order("early", -1, 10), order("gone", 100, 10));
    shop.enrich();
    shop.sendQuoted(
        order("late", 1, 10), order("early", 1, 10), "{'id': 'gone', 'v': 2, 'status': 'void'}");
    shop.enrich();

    assertThat(shop.verify().examples())
        .singleElement()
        .asString()
        .startsWith("wrong: late")
        .contains("is left out by where");

    shop.edit("pipeline.yaml", yaml -> yaml + "on_conflict: keep_first\n");
    shop.enrich();
    assertThat(shop.verify().ok()).isTrue();

    Project.delete(shop.current);
    assertThat(call("verify").expect(1).out()).contains("There is no table current");
  }

  @Test
  void correctingWhatTheFilterReadsCannotBringBackWhatItLeftOut() {
    shop.usePipeline(PIPELINE.replace("kind: string", "kind: {type: \"string?\", from: knid}"));
    shop.sendQuoted(order("a", 1, 10));
    shop.enrich();
    shop.edit("pipeline.yaml", yaml -> yaml.replace("knid", "kind"));

    assertThatThrownBy(shop::enrich).hasMessageContaining("where reads kind");
  }

  @Test
  void aChangeThatWhereLeavesOutIsAConflictAndTheShapeCannotChange() {
    shop.usePipeline(PIPELINE);
    shop.sendQuoted(order("a", 1, 10), order("b", 100, 10));
    shop.enrich();
    shop.sendQuoted(order("a", 100, 10), order("b", 101, 10));

    assertThat(shop.enrich()).isEqualTo(new Counts(1, 0, 0, 0, 1, 2, 1));
    assertThat(shop.rejectedRows("detail"))
        .singleElement()
        .asString()
        .startsWith("id a is already enriched, and where leaves out")
        .endsWith("move that condition to deleted");
    Verdict verdict = shop.verify();
    assertThat(verdict.examples()).isEmpty();
    assertThat(verdict.failingConflicts()).isEqualTo(1);
    Map.of("99", "the condition of where was", "'void'", "the condition of deleted was")
        .forEach(
            (part, message) -> {
              shop.usePipeline(PIPELINE.replace(part, "'9'"));
              assertThatThrownBy(shop::enrich).hasMessageContaining(message);
            });
    shop.usePipeline(PIPELINE.replace("version: v", "version: [v, kafka_offset]"));
    assertThatThrownBy(shop::enrich)
        .hasMessageContaining("the version was [v] and would be [v, kafka_offset]");
  }

  @Test
  void aFilterThatLeavesOutEverythingFailsTheAuditAndCannotBeSwappedQuietly() {
    shop.usePipeline("format: json\nfields: {id: string}\nid: id\nwhere: id = 'x'\n");
    shop.send(Orders.many(20, i -> format("{\"id\": \"o%d\"}", i).getBytes(UTF_8)));
    shop.enrich();

    assertThat(call("verify").expect(1).out())
        .startsWith("FAIL: 20 records filtered and none enriched.");
    shop.edit("pipeline.yaml", yaml -> yaml.replace("=", "<>"));
    assertThatThrownBy(shop::enrich).hasMessageContaining("the condition of where was id = 'x'");
  }

  @Test
  void withTheIdInTheKeyOffsetsOrderTheChangesATombstoneDeletesAndAnotherPartitionConflicts() {
    shop.usePipeline(
        "format: json\nfields: {id: {type: string, from: $key}, amount: int}\nid: id\nversion: kafka_offset\non_conflict: keep_first\n");
    shop.sendKeyed(0, "a|{'amount': 1}", "b|{'amount': 1}", "a|{'amount': 1}");
    shop.enrich();
    shop.sendKeyed(0, "a|{'amount': 2}", "b|");
    shop.sendKeyed(1, "a|{'amount': 3}");
    shop.enrich();

    assertThat(shop.currentRows("id", "amount")).containsExactly("a|2");
    assertThat(shop.rejectedRows("detail"))
        .singleElement()
        .asString()
        .contains("from another partition");
    shop.assertVerified(new Counts(5, 0, 0, 0, 1));
  }

  @Test
  void headersAndTheTimestampAreKeptWithARejectedRecordForItsRetry() {
    shop.usePipeline(
        """
        format: json
        key_format: long
        fields:
          id: {type: long, from: $key}
          store_id: {type: string, from: $header.shop.store}
          sent: {type: timestamp, from: $timestamp}
        id: id
        dimensions: [{path: dim_store.csv, join: {store_id: store_id}}]
        """);
    Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
    ProducerRecord<byte[], byte[]> record =
        new ProducerRecord<>(
            shop.topic, 0, now.toEpochMilli(), Longs.toByteArray(77), "{}".getBytes(UTF_8));
    record
        .headers()
        .add("shop.store", "S01".getBytes(UTF_8))
        .add("trace", null)
        .add("shop.store", "S09".getBytes(UTF_8));
    shop.send(List.of(record));
    shop.enrich();
    shop.assertVerified(new Counts(0, 0, 1, 0, 0));

    shop.addStore("S09");
    shop.enrich();

    assertThat(shop.enrichedRows("id", "city", "sent")).containsExactly("77|Quito|" + now);
    shop.assertVerified(new Counts(1, 0, 0, 0, 0));
  }

  private Cli.Result call(String command) {
    return Cli.call(shop.command(command, List.of("--out", shop.out.location())));
  }

  private static String order(String id, int version, int amount) {
    return format(
        "{'id': '%s', 'v': %d, 'kind': 'order', 'status': 'paid', 'store_id': 'S01', 'amount': %d}",
        id, version, amount);
  }
}
