package kiosko.tests.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Longs;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestRegistry;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TopicDimensionTest {
  @AutoClose private final Shop shop = new Shop(1);
  private final String products =
      TestKafka.admin().ensure(shop.topic + "-products", 2, Map.of()).name();
  private final String output = shop.topic + "-out";

  @Test
  void aRunningJobFollowsTheLastValueOfEachKey() {
    use("join: {sku: $key}");
    send(0, "A|{'cost':1}", "B|{'cost':2}", "A|{'cost':1.5}", "gone|{'cost':9}", "gone|");
    shop.sendQuoted("{'id':1,'sku':'A'}", "{'id':2,'sku':'gone'}", "{'id':3,'sku':'C'}");
    shop.startJob();
    shop.awaitCounts(new Counts(1, 0, 2, 0, 0));

    send(1, "C|{'cost':3}");
    shop.awaitCounts(new Counts(2, 0, 1, 0, 0));
    send(0, "A|{'cost':7}", "B|", "B|{'cost':'dear'}");
    shop.await(() -> rowsInUse().equals("[[A, 7.00], [C, 3.00]]"));
    shop.sendQuoted("{'id':4,'sku':'A'}", "{'id':5,'sku':'B'}");

    shop.assertVerified(new Counts(3, 0, 2, 0, 0));
    assertThat(shop.enrichedRows("id", "cost")).containsExactly("1|1.50", "3|3.00", "4|7.00");
    assertThat(shop.rejectedRows("dimensions_version").get(0))
        .as("no retry, since no key was added after C")
        .isEqualTo("2");
    assertThat(TestKafka.committedRecords(output))
        .map(record -> new String(record.key(), UTF_8))
        .containsExactly("1", "3", "4");
  }

  @Test
  void aBadRecordIsNamedAndCountedAndItsKeyKeepsItsRow() {
    use("join: {sku: sku}");
    send(0, "A|{'sku':'A','cost':1}", "A|{'sku':'A','cost':'dear'}", "B|not json");
    shop.send(
        List.of(new ProducerRecord<>(products, "{\"sku\":\"C\",\"cost\":1}".getBytes(UTF_8))));
    shop.startJob();

    shop.awaitNotice(products + " has 3 bad records. At partition 0, offset 2, key \"B\"");
    shop.await(() -> rowsInUse().equals("[[A, 1.00]]"));
    shop.await(() -> status().contains("3 bad records"));
    send(0, "A|{'sku':'A','cost':2}", "B|");
    shop.await(() -> status().contains("1 bad record") && status().contains("has no key"));
  }

  @Test
  void aTopicThatIsMissingOrEmptyOrRepeatsAKeyIsRefusedAtTheStartAndOutlastedLater() {
    use("join: {sku: sku}");
    assertThatThrownBy(shop::enrich).hasMessageContaining("it is empty");
    send(0, "A|{'sku':'A','cost':1}", "a|{'sku':'A','cost':2}");
    assertThatThrownBy(shop::enrich)
        .hasMessageContaining(
            "sku A is on records of two keys, at partition 0, offset 0 and at partition 0, offset 1");

    send(0, "a|");
    shop.startJob();
    shop.await(() -> rowsInUse().equals("[[A, 1.00]]"));
    TestKafka.admin().delete(products);
    shop.awaitNotice("has no topic " + products);
    shop.await(() -> status().contains(products + ": last read"));
    shop.sendQuoted("{'id':1,'sku':'A'}");
    shop.awaitCounts(new Counts(1, 0, 0, 0, 0));

    TestKafka.admin().ensure(products, 1, Map.of());
    send(0, "B|{'sku':'B','cost':5}");
    shop.await(() -> rowsInUse().equals("[[B, 5.00]]") && !status().contains("last read"));
  }

  @Test
  void aKeyThatHasMovedToAnotherPartitionHasItsLatestValue() {
    use("join: {sku: $key}");
    shop.send(
        List.of(
            at(1, 1, "A|{'cost':1}"),
            at(0, 2, "A|{'cost':2}"),
            at(1, 1, "B|{'cost':1}"),
            at(0, 2, "B|")));

    assertThat(load()).isEqualTo("[[A, 2.00]]");
  }

  @Test
  void debeziumsEventsAndRegisteredAvroAreRead() {
    use("envelope: debezium, join: {sku: sku}");
    send(
        0,
        "{'sku':'A'}|{'op':'r','before':null,'after':{'sku':'A','cost':1}}",
        "{'sku':'B'}|{'op':'c','before':null,'after':{'sku':'B','cost':2}}",
        "{'sku':'A'}|{'op':'u','before':null,'after':{'sku':'A','cost':3}}",
        "{'sku':'B'}|{'op':'d','before':{'sku':'B','cost':null},'after':null}");
    assertThat(load()).isEqualTo("[[A, 3.00]]");

    try (TestRegistry registry = new TestRegistry()) {
      use("format: confluent, key_format: long, join: {sku: $key}");
      shop.edit("pipeline.yaml", yaml -> yaml + "registry: " + registry.url());
      assertThatThrownBy(this::load)
          .hasMessageContaining("none of its records can be read", "set format: json");
      String schema =
          "{'type':'record','name':'Product','fields':[{'name':'cost','type':'double'}]}"
              .replace('\'', '"');
      shop.send(
          List.of(
              new ProducerRecord<>(
                  products, Longs.toByteArray(17), registry.framed(schema, 0.25))));
      assertThat(load()).isEqualTo("[[17, 0.25]]");
    }
  }

  @Test
  void aTruncateRemovesTheRowsBeforeItInEveryPartition() {
    use("envelope: debezium, join: {sku: sku}");
    byte[] truncate = "{\"op\":\"t\",\"before\":null,\"after\":null}".getBytes(UTF_8);
    shop.send(
        List.of(
            at(0, -10, "A|{'op':'c','after':{'sku':'A','cost':1}}"),
            at(1, -10, "B|{'op':'c','after':{'sku':'B','cost':2}}"),
            new ProducerRecord<>(products, 0, null, truncate),
            at(1, 100, "C|{'op':'c','after':{'sku':'C','cost':3}}")));

    assertThat(load()).isEqualTo("[[C, 3.00]]");
  }

  private void use(String keys) {
    shop.usePipeline(
        "format: json\nfields: {id: int, sku: string}\nid: id\npublish: {topic: "
            + output
            + "}\ndimensions: [{topic: "
            + products
            + ", columns: {cost: 'decimal(10,2)'}, "
            + keys
            + "}]\n");
  }

  private void send(int partition, String... lines) {
    shop.send(Stream.of(lines).map(line -> at(partition, 0, line)).toList());
  }

  private ProducerRecord<byte[], byte[]> at(int partition, int secondsFromNow, String line) {
    String[] parts = line.replace('\'', '"').split("\\|", 2);
    return new ProducerRecord<>(
        products,
        partition,
        Instant.now().plusSeconds(secondsFromNow).toEpochMilli(),
        parts[0].getBytes(UTF_8),
        parts[1].isEmpty() ? null : parts[1].getBytes(UTF_8));
  }

  private String load() {
    return LoadedPipeline.load(PipelineFile.load(shop.pipeline), TestKafka.connection())
        .dimensions()
        .get(0)
        .rows()
        .toString();
  }

  private String rowsInUse() {
    return PinnedTables.lastRecord(shop.out)
        .map(
            last ->
                new SnapshotStore(shop.out)
                        .read(last.state().dimensionsVersion())
                        .loaded()
                        .dimensions()
                        .get(0)
                        .rows()
                        .stream()
                        .map(Object::toString)
                        .sorted()
                        .toList()
                        .toString())
        .orElse("");
  }

  private String status() {
    return Cli.call("status", "--out", shop.out, "--bootstrap-server", TestKafka.connection())
        .out();
  }
}
