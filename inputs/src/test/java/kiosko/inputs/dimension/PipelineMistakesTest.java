package kiosko.inputs.dimension;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.PipelineFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PipelineMistakesTest {
  private static final String GOOD =
      """
      topic: sales
      format: json
      fields:
        id: string
        store: string
        at: date
      id: [id]
      dimensions:
        - path: stores.csv
          join: {store: store}
      """;

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      dimensions:    | dimentions:                          | line 8: unknown key dimentions. Did you mean dimensions?
      join:          | joins:                               | line 10: unknown key joins. Did you mean join?
      format: json   | format: jsno                         | line 2: format cannot be jsno. Did you mean json?
      at: date       | at: dat                              | line 6: dat is not a type. Did you mean date?
      at: date       | Store: date                          | line 6: Store is already on line 5
      at: date       | items: array<string>                 | line 6: items is an array
      at: date       | at: {type: date, format: dd/mm/yyyy} | line 6: dd/mm/yyyy cannot be the format
      at: date       | at: {type: decimal(9,2)}             | line 6: inside braces a comma ends the type
      at: date       | kafka_offset: long                   | two columns would be named kafka_offset
      at: date       | city: string                         | line 9: two columns would be named city, one from fields and one from stores.csv
      id: [id]       | id: [idd]                            | line 7: id names idd, which is not a field. Did you mean id?
      id: [id]       | id: [id                              | this is not valid YAML
      {store: store} | {stor: store}                        | line 9: stor is neither a field nor kept by an earlier dimension. Did you mean store?
      {store: store} | {store: stores}                      | stores.csv, line 1: the header has no column stores. Did you mean store?
      stores.csv     | shops.csv                            | shops.csv does not exist
      topic: sales   | timezone: America/Bogta              | Did you mean America/Bogota?
      topic: sales   | max_rejected: 50                     | line 1: 50 is not a share
      format: json   | format: confluent                    | needs the key registry
      topic: sales   | envelope: debezium\\nversion: at      | line 2: at is a column of the row
      topic: sales   | version: [id]                        | line 1: id is in both id and version
      topic: sales   | version: [kafka_offset, at]          | kafka_offset must be the last field of version
      topic: sales   | key_format: json                     | key_format needs a field with from: $key
      topic: sales   | items: {from: x, fields: {at: int}}  | two columns would be named at
      id: [id]       | id: [n]\\nitems: {from: x, fields: {n: int}} | id names n, which is a field of each item
      path: stores.csv | topic: stores                      | line 9: a dimension from a topic needs its columns
      path: stores.csv | jdbc: {url: x, query: y}           | line 9: a dimension from a database needs a name
      path: stores.csv | jdbc: {url: x, password:hunter2}   | line 9: put a space after the colon of password.
      path: stores.csv | jdbc: {url: x, password: hun,ter2} | line 9: jdbc has a key other than url, user, password, query, timeout. Put
      path: stores.csv | jdbc: {url: x, password: *hunter2} | found undefined alias. Put a value
      path: stores.csv | name: stores                       | line 9: a dimension needs exactly one of the keys path, jdbc and topic
      {store: store} | {store: store}\\n    refresh: 10ms    | line 11: refresh must be between 1s and 7d
      id: [id]       | id: [id]\\npublish: {topic: sales}    | line 8: the job reads topic sales, so it cannot publish to it
      id: [id]       | id: [id]\\npublish: {topic: x, format: confluent} | needs the key registry
      at: date       | at: {type: int, from: $header}       | line 6: a header needs its name
      at: date       | at: {type: decimal, format: base64}  | line 6: format: base64 is for a decimal with its scale
      """)
  void aMistakeIsReportedWithItsPlaceAndTheNearestValidName(
      String right, String wrong, String message) {
    assertThatThrownBy(
            () -> load(GOOD.replace(right, wrong.translateEscapes()), "store,city\nS1,Lima\n"))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aPasswordInTheRegistrysUrlIsRefusedAndNotRepeated() {
    assertThatThrownBy(
            () ->
                load(GOOD.replace("json", "confluent\nregistry: http://me:hunter2@localhost"), ""))
        .hasMessageContaining("KIOSKO_REGISTRY_AUTH")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void anArrayOfLineItemsInASchemaIsRefusedByName() throws IOException {
    Files.writeString(
        folder.resolve("s.avsc"),
        "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"lines\",\"type\":{\"type\":\"array\",\"items\":\"int\"}}]}");

    assertThatThrownBy(() -> load("schema: s.avsc\nid: lines", ""))
        .hasMessageContaining("line 1: lines is an array");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      S1,2026-01-01,2026-03-01/S1,2026-02-01,           | the periods of store S1 on lines 2 and 3 overlap
      S1,2026-01-01,/S1,2026-02-01,                     | overlap
      S1,2026-01-01,2026-01-31/S1,2026-02-01,           | set to_inclusive: true or to_inclusive: false
      S1,2026-03-01,2026-01-01                          | line 2: until is not after since
      """)
  void aHistoryThatCouldMatchTwiceOrBeReadTwoWaysIsRefused(String rows, String message) {
    assertThatThrownBy(
            () ->
                load(
                    GOOD + "    valid: {at: at, from: since, to: until}\n",
                    "store,since,until\n" + rows.replace('/', '\n')))
        .hasMessageContaining(message);
  }

  @Test
  void keysAreTrimmedAndTakeTheTypeOfTheOrdersColumn() throws IOException {
    String stores = "store,city\n007,Lima\n 7 ,Quito\n";

    assertThat(load(GOOD, stores).dimensions().get(0).rows())
        .containsExactly(List.of("007", "Lima"), List.of("7", "Quito"));
    assertThatThrownBy(() -> load(GOOD.replace("store: string", "store: int"), stores))
        .hasMessage("Cannot load stores.csv: store 7 is on lines 2 and 3. Keep one.");
  }

  @Test
  void aDimensionThatIsEmptyOrPastTheLimitIsRefused() {
    String tooMany =
        IntStream.rangeClosed(0, Limits.MAX_DIMENSION_ROWS)
            .mapToObj(Integer::toString)
            .collect(joining("\n", "store\n", ""));

    assertThatThrownBy(() -> load(GOOD, "store,city\n"))
        .hasMessageContaining("stores.csv: it is empty");
    assertThatThrownBy(() -> load(GOOD, tooMany))
        .hasMessageContaining("past the limit for a dimension, 2,000,000 rows");
  }

  private LoadedPipeline load(String yaml, String stores) throws IOException {
    Files.writeString(folder.resolve("stores.csv"), stores);
    return LoadedPipeline.load(
        PipelineFile.load(Files.writeString(folder.resolve("pipeline.yaml"), yaml)));
  }
}
