package kiosko.spark.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.schemas.value.Field;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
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
    assertThatThrownBy(() -> resolve(expression))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("pipeline.yaml, line 5: cannot compute broken", message);
  }

  @Test
  @Timeout(20)
  void anExpressionMayNestAsDeeplyAsSparkCanParse() {
    assertThat(resolve("abs(".repeat(100) + "amount" + ")".repeat(100))).hasSize(1);
    assertThatThrownBy(() -> resolve("(".repeat(50_000) + "amount"))
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining("nested too deeply");
    assertThatThrownBy(() -> resolve("abs(".repeat(1000) + "amount" + ")".repeat(1000)))
        .isInstanceOf(RefusedException.class);
  }

  @Test
  void parenthesesInQuotesAndCommentsAreNotNesting() {
    assertThat(SqlErrors.nestsMoreThan(1, "a in (':(', \":(\", `((`) /* (( */ -- ((")).isFalse();
    assertThat(SqlErrors.nestsMoreThan(1, "(')', (a))")).isTrue();
    assertThat(SqlErrors.nestsMoreThan(1, "concat(r'\\', f(a), '')")).isTrue();
  }

  private static List<Field> resolve(String expression) {
    String yaml =
        "format: json\nfields: {id: string, amount: decimal}\nid: id\ncolumns:\n  broken: "
            + expression
            + "\n";
    Pipeline pipeline = PipelineParser.parse(new Pipeline.Source("pipeline.yaml", yaml, null));
    return DerivedColumns.resolve(new LoadedPipeline(pipeline, List.of()));
  }
}
