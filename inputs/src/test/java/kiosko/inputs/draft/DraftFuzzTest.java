package kiosko.inputs.draft;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever the files hold, they are refused, or the draft is a pipeline that can be parsed. */
class DraftFuzzTest {
  private static final String ORDERS =
      """
      Order ID,Store ID,Sold At,Qty,Unit Price,status
      1,S1,2026-03-02 09:15,2,"$1,299.00",paid
      2,S2,2026-03-03 10:00,1,5.50,voided
      """;
  private static final String STORES = "store_id;name;opened\nS1;Norte;25.03.2020\nS2;Sur;\n";
  private static final String EVENTS =
      """
      {"type": "order", "id": 1, "store": {"id": "S1"}, "updated_at": 1772442900000, "test": false, "total": "AeI=", "items": [{"qty": 2, "price": 1.50}]}
      {"type": "order", "id": 1, "store": "{\\"id\\": \\"S2\\"}", "updated_at": 1772442990000, "test": true, "total": "AeM=", "items": []}
      {"type": "view", "page": "/"}
      """;
  private static final String CHANGES =
      """
      {"schema": {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": [{"field": "day", "type": "int32", "name": "io.debezium.time.Date"}]}]}, "payload": {"before": null, "op": "c", "after": {"id": 1, "day": 20000, "cost": {"scale": 2, "value": "AeI="}}}}
      """;

  @TempDir private Path folder;

  @Test
  void ordersInCsv() {
    fuzz(1, 300).text(List.of(ORDERS), text -> draft("orders.csv", text, STORES));
  }

  @Test
  void aDimension() {
    fuzz(2, 200).text(List.of(STORES), text -> draft("orders.csv", ORDERS, text));
  }

  @Test
  void records() {
    fuzz(3, 300).text(List.of(EVENTS, CHANGES), text -> draft("orders.jsonl", text, STORES));
  }

  @Test
  void aValueThatDoesNotFitConnectsSchemaIsRefusedWithItsLine() {
    String changes = CHANGES.replace("20000", "20002147483648");

    assertThatThrownBy(() -> draft("orders.jsonl", changes, STORES))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("orders.jsonl, line 1", "too far from 1970");
  }

  @Test
  void aDimensionMayHaveOnlyItsKey() throws IOException {
    draft("orders.csv", ORDERS, "store_id\nS1\nS2\n");
  }

  @Test
  void aFileWithNoNamedColumnIsRefused() {
    assertThatThrownBy(() -> draft("orders.csv", "...\n", STORES))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("orders.csv");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "true",
        "1",
        "1.50",
        "0x1f",
        "$key",
        "a\u007fb",
        "a\ufffeb",
        "a\u0085b",
        "a[0]",
        "a.b"
      })
  void aColumnMayHaveAnyName(String name) throws IOException {
    draft("orders.csv", name + ",x\n1,a\n2,a\n", STORES);
    draft("orders.jsonl", "{\"id\": 1, \"" + name + "\": 2}", STORES);
  }

  private static Fuzz fuzz(long seed, int cases) {
    return new Fuzz(seed, cases, RefusedException.class);
  }

  private void draft(String name, String orders, String stores) throws IOException {
    String draft =
        PipelineDraft.ofFile(
                Files.writeString(folder.resolve(name), orders),
                List.of(Files.writeString(folder.resolve("stores.csv"), stores)),
                folder,
                CsvSettings.defaults(CsvSettings.Origin.COMMAND_LINE))
            .text();
    // The YAML library copies its buffer over and over for a huge value.
    if (draft.length() > 50_000) {
      return;
    }
    try {
      PipelineParser.parse(new Pipeline.Source("pipeline.yaml", draft, null));
    } catch (RefusedException e) {
      throw new AssertionError(e.getMessage() + "\n" + draft, e);
    }
  }
}
