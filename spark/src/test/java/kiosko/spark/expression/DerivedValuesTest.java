package kiosko.spark.expression;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.List;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.pipeline.PipelineParser;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.types.Decimal;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DerivedValuesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      a * a                | first + 0 | 1.524155677489
      cast(1.5 as float)   | first * 2 | 3
      cast(2 as smallint)  | first * 2 | 4
      """)
  void aValueHasItsColumnsTypeAsInTheJob(String first, String second, BigDecimal expected) {
    String yaml =
        "format: json\nfields: {id: string, a: 'decimal(38,18)'}\nid: id\ncolumns:\n  first: %s\n  second: %s\n"
            .formatted(first, second);
    Pipeline pipeline = PipelineParser.parse(new Pipeline.Source("pipeline.yaml", yaml, null));
    DerivedValues derived = new DerivedValues(new LoadedPipeline(pipeline, List.of()));
    Object[] row = {null, Decimal.apply(new BigDecimal("1.234567"), 38, 18), null, null};

    assertThat(derived.fill(row)).isTrue();
    assertThat(new BigDecimal(SparkTypes.text(row[3], derived.columns().get(1).type())))
        .isEqualByComparingTo(expected);
  }
}
