package kiosko.inputs.dimension;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.schemas.value.Field;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JsonLinesDimensionTest {
  private static final String LINES =
      """
      {"product": {"sku": 7}, "sku": "A", "Unit Cost": 1.10, "tags": ["x"]}

      {"product": {"sku": 8}, "sku": "B", "brand": "Andes", "tags": null}
      """;

  @TempDir Path folder;

  @Test
  void withNoColumnsListedItKeepsEachSingleValueAsText() {
    Dimension products = load("join: {sku: sku}", LINES);

    assertThat(Field.names(products.kept())).containsExactly("brand", "unit_cost");
    assertThat(products.rows()).hasToString("[[A, null, 1.10], [B, Andes, null]]");
  }

  @Test
  void aKeyMayBeNestedAndAColumnTyped() {
    assertThat(load("join: {sku: product.sku}, columns: {unit_cost: 'double?'}", LINES).rows())
        .hasToString("[[7, 1.1], [8, null]]");
  }

  @Test
  void aRepeatedKeyIsRefusedWithItsLines() {
    assertThatThrownBy(() -> load("join: {sku: sku}", LINES.replace("\"B\"", "\"A\"")))
        .hasMessage("Cannot load products.jsonl: sku A is on lines 1 and 3. Keep one.");
  }

  private Dimension load(String keys, String lines) {
    Project.write(folder.resolve("products.jsonl"), lines);
    String pipeline =
        "format: json\nfields: {sku: string}\nid: sku\ndimensions: [{path: products.jsonl, "
            + keys
            + "}]";
    return LoadedPipeline.load(
            PipelineFile.load(Project.write(folder.resolve("pipeline.yaml"), pipeline)))
        .dimensions()
        .get(0);
  }
}
