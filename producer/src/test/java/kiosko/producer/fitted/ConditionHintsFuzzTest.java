package kiosko.producer.fitted;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConditionHintsFuzzTest {
  @Test
  void anyConditionThatAPipelineTakesGivesHints() {
    new Fuzz(1, 1000, RefusedException.class)
        .text(
            List.of("status IN ('paid', \"sent\") AND NOT test", "n <> 12 or (status != 'it''s')"),
            where -> {
              Pipeline pipeline = pipeline(where);
              pipeline.fields().forEach(field -> ConditionHints.of(pipeline, field));
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"paid", "pick and pack", "not paid", "a test order", "false"})
  void theWordsInALiteralAreNotSql(String status) {
    Pipeline pipeline = pipeline("n > 0 AND status = '" + status + "'");

    assertThat(
            pipeline.fields().stream()
                .flatMap(field -> ConditionHints.of(pipeline, field).stream()))
        .containsExactly(new ConditionHints.Hint(List.of(status), 0.95));
  }

  private static Pipeline pipeline(String where) {
    String yaml =
        "format: json\nfields: {n: int, status: string, test: boolean}\nid: n\nwhere: "
            + TextNode.valueOf(where);
    return PipelineParser.parse(new Pipeline.Source("pipeline.yaml", yaml, null));
  }
}
