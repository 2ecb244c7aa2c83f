package kiosko.job.enrich;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.junit.jupiter.api.Test;

class PipelineChangeTest {
  @Test
  void spacesChangeAnExpressionOnlyWithinQuotes() {
    assertThat(isChange("concat(a, ' ', a)", "concat(a,   ' ',\ta)")).isFalse();
    assertThat(isChange("concat('\\'', a, \"'\", a)", "concat('\\'',  a,  \"'\",  a)")).isFalse();

    assertThat(isChange("concat(a, ' ', a)", "concat(a, '  ', a)")).isTrue();
    assertThat(isChange("concat(a, \" \", a)", "concat(a, \"\t\", a)")).isTrue();
    assertThat(isChange("concat(a, '\\' $1')", "concat(a, '\\'  $1')")).isTrue();
  }

  private static boolean isChange(String before, String after) {
    return !PipelineChange.changedExpressions(snapshot(before), snapshot(after)).isEmpty();
  }

  private static DimensionSnapshot snapshot(String expression) {
    String yaml = "fields: {a: string}\nid: a\ncolumns:\n  label: |-\n    " + expression + "\n";
    Pipeline pipeline = PipelineParser.parse(new Pipeline.Source("p", yaml, null));
    return new DimensionSnapshot(
        1, new LoadedPipeline(pipeline, List.of()), List.of(), Map.of(), 0, false);
  }
}
