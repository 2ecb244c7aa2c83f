package kiosko.producer.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.kafka.Offsets;
import kiosko.inputs.file.RowFile;
import kiosko.producer.send.Position;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.pipeline.PipelineFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OrderFileTest {
  private static final String FIELDS =
      "fields: {id: string, store: 'string?', units: 'int?', total: 'decimal(10,2)'}\nid: id\n";
  private static final String CSV = "id,store,units,total\nA1,\\N,1,10.00\nA2,Sur,1,20.50\n";
  private static final String JSON =
      """
      {"total": 10.0, "id": "A1", "till": {"n": [1e2, "é"]}}
        {"id":"A2","units":"1","total":"20.50"}
      """;

  @TempDir private Path folder;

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
    assertThatThrownBy(() -> open("json", "orders.csv", CSV + row))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("orders.csv, line 4", "a row of totals");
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
  void anOrderThatOnlyResemblesATotalsRowIsAccepted(String row) throws IOException {
    assertThat(open("json", "orders.csv", CSV + row).size()).isEqualTo(2 + row.lines().count());
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"total\": \"$1,299.00\"", "\"total\": 1, \"units\": \"(3)\""})
  void aJsonLineIsCheckedAsTheJobWillReadItUnlessItIsRewrittenAsAvro(String members)
      throws IOException {
    String line = "{\"id\": \"A3\", " + members + "}";

    assertThatThrownBy(() -> open("json", "orders.jsonl", JSON + line))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("orders.jsonl, line 3", "does not fit");
    assertThat(open("avro", "orders.jsonl", JSON + line).size()).isEqualTo(3);
  }

  @Test
  void aFormatThatOnlyALateRowShowsHoldsForTheWholeFile() throws IOException {
    String whole = "id,store,units,total\n" + "A,Sur,1,10\n".repeat(1500);
    String grouped = whole.replaceFirst(",10\n", ",1.200\n") + "B,Sur,1,\"2,5\"\n";

    try (Stream<RowFile.Line> rows = open("json", "orders.csv", grouped).rows()) {
      assertThat(rows.map(row -> row.values()[3].toString()))
          .startsWith("1200.00", "10.00")
          .endsWith("2.50");
    }
    assertThatThrownBy(() -> open("json", "orders.csv", whole + "B,Sur,1,\"1,200\"\n"))
        .hasMessageContainingAll("line 1502", "Nothing in the column settles it");
  }

  /** The hashes are those that release 0.1.0 stores after the first row. */
  @ParameterizedTest
  @CsvSource({"orders.csv, 825a9e0d3dc28134", "orders.jsonl, 2743bf8f45f7a17b"})
  void aFileThatTheFirstReleaseSentInPartIsResumed(String name, String hash) throws IOException {
    OrderFile orders = open("json", name, name.endsWith("csv") ? CSV : JSON);
    String run = "file-" + hash;
    Position stored =
        new Position(
            new Position.Claim("topic", run, "owner", false),
            1,
            Offsets.NONE,
            null,
            new Position.Replayed(orders.path().toString(), Long.parseUnsignedLong(hash, 16)));

    try (FileSource source = new FileSource(orders, null)) {
      assertThat(source.chooseRun(List.of(), false)).isEqualTo(run);
      assertThat(source.chooseRun(List.of(stored), false)).isEqualTo(run);
    }
  }

  @Test
  void aDayInAnotherZoneDoesNotShiftTheTimestampThatItIsReadFrom() throws IOException {
    String yaml =
        """
        format: json
        id: at
        fields:
          at: {type: timestamp, format: dd/MM/yyyy HH:mm}
          day: {type: date, from: at, format: dd/MM/yyyy HH:mm, timezone: America/Bogota}
        """;

    try (Stream<byte[]> values = openWith(yaml, "orders.csv", "at\n02/03/2026 09:15").values()) {
      assertThat(values.map(value -> new String(value, UTF_8)))
          .containsExactly("{\"at\":\"02/03/2026 09:15\"}");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"a: string, b: {type: int, from: a.b}", "b: {type: int, from: a.b}, a: string"})
  void aFieldThatLiesInsideAnotherIsRefused(String fields) {
    String yaml = "format: json\nid: b\nfields: {" + fields + "}";

    assertThatThrownBy(() -> openWith(yaml, "orders.csv", "a,a_b\nx,1"))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("a is read both as a single value and as an object");
  }

  private OrderFile open(String wireFormat, String name, String text) throws IOException {
    return openWith("format: " + wireFormat + "\n" + FIELDS, name, text);
  }

  private OrderFile openWith(String yaml, String name, String text) throws IOException {
    Path pipeline = Files.writeString(folder.resolve("pipeline.yaml"), yaml);
    return new OrderFile(
        Files.writeString(folder.resolve(name), text),
        PipelineFile.load(pipeline).pipeline(),
        CsvSettings.defaults(CsvSettings.Origin.COMMAND_LINE));
  }
}
