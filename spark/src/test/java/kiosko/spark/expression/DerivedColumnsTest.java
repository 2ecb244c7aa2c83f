package kiosko.spark.expression;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DerivedColumnsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      amont * 2           | there is no column amont. Did you mean amount?
      amount *            | Syntax error
      amount * id         | id is text, which is not for arithmetic
      sum(amount)         | its own order alone
      amount * rand()     | its own order alone
      current_date()      | its own order alone
      explode(array(1))   | its own order alone
      array(amount)       | Cast it to one of
      nosuch(amount)      | nosuch
      """)
  void aBadExpressionIsReportedWithItsLine(String expression, String message) {
    String yaml =
        "format: json\nfields: {id: string, amount: decimal}\nid: id\ncolumns:\n  broken: "
            + expression
            + "\n";
    Pipeline pipeline = PipelineParser.parse(new Pipeline.Source("pipeline.yaml", yaml, null));

    assertThatThrownBy(() -> DerivedColumns.resolve(new LoadedPipeline(pipeline, List.of())))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("pipeline.yaml, line 5: cannot compute broken", message);
  }
}
