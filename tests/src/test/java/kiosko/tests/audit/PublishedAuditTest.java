package kiosko.tests.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.publish.PositionTopic;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * Each test publishes rightly, and then rebuilds the topic with a fault, under the same position.
 */
class PublishedAuditTest {
  @AutoClose private final Shop shop = new Shop(1);
  private final String output = shop.topic + "-out";

  @BeforeEach
  void publish() {
    shop.usePipeline(
        "format: json\nfields: {id: string, price: decimal}\nid: id\npublish: {topic: "
            + output
            + "}");
    shop.sendQuoted("{'id':'a','price':1}", "{'id':'b','price':2}", "{'id':'c','price':3}");
    shop.enrich();
  }

  @Test
  void eachKindOfFaultInTheTopicIsNamed() {
    List<String> rows =
        TestKafka.committedRecords(output).stream()
            .map(record -> new String(record.value(), UTF_8))
            .toList();
    String a = "a|" + rows.get(0);
    String b = "b|" + rows.get(1);
    String c = "c|" + rows.get(2);
    String place = "(partition 0, offset 1) ";

    assertThat(findings(a, b, c)).isEmpty();
    assertThat(findings(a, c)).containsExactly("missing: b " + place + "is not in topic " + output);
    assertThat(findings(a, b, c, b))
        .containsExactly("doubled: b " + place + "is 2 times in topic " + output);
    assertThat(findings(a, b.replace("2.00", "2.01"), c))
        .containsExactly("wrong: b " + place + "has other values in topic " + output);
    assertThat(findings(a, "x|" + rows.get(1), c))
        .containsExactly("wrong: b " + place + "has the wrong key in topic " + output);
    assertThat(findings(a, c, b)).singleElement().asString().contains(place + "is out of order");
    assertThat(
            findings(
                a, b, c, "d|theirs", c.replace("\"commit_sequence\":1", "\"commit_sequence\":9")))
        .hasSize(2)
        .allMatch(finding -> finding.contains("is not a row that the job published"));
  }

  @Test
  void aNumberThatItsColumnCannotHoldIsNoRow() {
    List<String> rows =
        TestKafka.committedRecords(output).stream()
            .map(
                record -> new String(record.key(), UTF_8) + "|" + new String(record.value(), UTF_8))
            .toList();

    // The first is 2.00 and 2^64 cents.
    for (String price : List.of("184467440737095518.16", "1e99999999", "1e-99999999")) {
      assertThat(findings(rows.get(0), rows.get(1).replace("2.00", price), rows.get(2)))
          .as(price)
          .anyMatch(finding -> finding.contains("which is no decimal"));
    }
  }

  @Test
  void rowsThatRetentionHasRemovedAreNotMissing() {
    TestKafka.deleteRecordsBefore(output, 0, 2);

    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).as("%s", verdict).isTrue();
    assertThat(verdict.notes()).anyMatch(note -> note.startsWith("Retention has removed"));
  }

  @Test
  void anIncrementalAuditReadsWhatWasPublishedSince() {
    assertThat(shop.verifyIncrementally().ok()).isTrue();
    shop.sendQuoted("{'id':'d','price':4}");
    shop.enrich();
    assertThat(shop.verifyIncrementally().ok()).isTrue();

    ConsumerRecord<byte[], byte[]> first = TestKafka.committedRecords(output).get(0);
    shop.send(List.of(new ProducerRecord<>(output, first.key(), first.value())));
    assertThat(shop.verifyIncrementally().examples())
        .singleElement()
        .asString()
        .contains("repeated");
  }

  private List<String> findings(String... keyedValues) {
    PositionTopic positions = new PositionTopic(TestKafka.admin(), output);
    PositionTopic.Stored stored = positions.read().orElseThrow();
    TestKafka.admin().delete(output);
    String id = TestKafka.admin().ensure(output, 1, Map.of()).id();
    shop.send(
        Stream.of(keyedValues)
            .map(line -> line.split("\\|", 2))
            .map(
                parts ->
                    new ProducerRecord<>(
                        output, parts[0].getBytes(UTF_8), parts[1].getBytes(UTF_8)))
            .toList());
    shop.send(
        List.of(
            positions.toRecord(
                new PositionTopic.Stored(id, stored.format(), stored.key(), stored.position()))));

    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).isEqualTo(verdict.examples().isEmpty());
    return verdict.examples().stream().map(Finding::toString).toList();
  }
}
