package kiosko.tests.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import kiosko.core.kafka.Offsets;
import kiosko.producer.replay.FileSource;
import kiosko.producer.replay.OrderFile;
import kiosko.producer.send.Position;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The file that {@code --from} names. */
class OrderFileTest {
  private static final String FIELDS =
      "fields: {id: string, store: 'string?', units: 'int?', total: 'decimal(10,2)'}\nid: id\n";
  private static final String CSV = "id,store,units,total\nA1,\\N,1,10.00\nA2,Sur,1,20.50\n";
  private static final String JSON =
      """
      {"total": 10.0, "id": "A1", "till": {"n": [1e2, "é"]}}
        {"id":"A2","units":"1","total":"20.50"}
      """;

  @AutoClose private final Shop shop = new Shop(1);

  @BeforeEach
  void usePipeline() {
    shop.usePipeline("format: json\n" + FIELDS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Total,,,30.50",
        "Grand Total:,,2,31",
        "Sur Total,,,20.50\nA3,Sur,1,5",
        "Yhteensä,,,30.50",
        "2 orders,,,30.50",
        "2,Total,2,30.50"
      })
  void aTotalsRowIsRefusedWithItsLine(String row) {
    assertThat(check("orders.csv", CSV + row).expect(2).err())
        .contains("orders.csv, line 4", "a row of totals");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "A3,Sur,2,30.50",
        "A3,Total,,5",
        "TOTAL-3,Sur,,5",
        "A3,Sur,,30.50\nA4,Sur,1,5",
        "WALKIN,Sur,,5"
      })
  void anOrderThatOnlyResemblesOneIsNot(String row) {
    assertThat(check("orders.csv", CSV + row).expect(0).out())
        .containsPattern("orders.csv: [34] rows");
  }

  @Test
  void aJsonLineIsSentAsItIs() {
    shop.replay(shop.write("orders.jsonl", "\uFEFF" + JSON.replace("\n", "\r\n\r\n")));

    assertThat(TestKafka.committedRecords(shop.topic))
        .map(record -> new String(record.value(), UTF_8))
        .containsExactlyElementsOf(JSON.lines().toList());
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"total\": \"$1,299.00\"", "\"total\": 1, \"units\": \"(3)\""})
  void soItIsJudgedAsTheJobWillUnlessItIsRewrittenAsAvro(String members) {
    String line = "{\"id\": \"A3\", " + members + "}";

    assertThat(check("orders.jsonl", JSON + line).expect(2).err())
        .contains("orders.jsonl, line 3", "does not fit");
    shop.usePipeline(FIELDS);
    check("orders.jsonl", JSON + line).expect(0);
  }

  /** The hashes are those that release 0.1.0 stores after the first row. */
  @ParameterizedTest
  @CsvSource({"orders.csv, 825a9e0d3dc28134", "orders.jsonl, 2743bf8f45f7a17b"})
  void aFileThatTheFirstReleaseSentInPartGoesOn(String name, String hash) {
    Path file = shop.write(name, name.endsWith("csv") ? CSV : JSON);
    String run = "file-" + hash;
    Position stored =
        new Position(
            new Position.Claim("topic", run, "owner", false),
            1,
            Offsets.NONE,
            null,
            new Position.Replayed(file.toString(), Long.parseUnsignedLong(hash, 16)));
    OrderFile orders =
        new OrderFile(
            file,
            PipelineFile.load(shop.pipeline).pipeline(),
            CsvSettings.defaults(CsvSettings.Origin.COMMAND_LINE));

    try (FileSource source = new FileSource(orders, null)) {
      assertThat(source.chooseRun(List.of(), false)).isEqualTo(run);
      assertThat(source.chooseRun(List.of(stored), false)).isEqualTo(run);
    }
  }

  private Cli.Result check(String name, String text) {
    return Cli.call("check", "--pipeline", shop.pipeline, "--from", shop.write(name, text));
  }
}
