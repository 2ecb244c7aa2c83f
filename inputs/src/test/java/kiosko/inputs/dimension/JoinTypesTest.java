package kiosko.inputs.dimension;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A join that could hardly ever match is refused. */
class JoinTypesTest {
  private final Dimensions dimensions = new Dimensions();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      7::DOUBLE                             | k  | "7.0"
      7::DECIMAL(10,2)                      | k  | "7.00"
      TIMESTAMP '2026-03-01 10:00:00'       | k  | the type timestamp
      TIMESTAMPTZ '2026-03-01 00:00:00+00'  | at | holds days
      """)
  void keysThatCouldHardlyMatchAreRefused(String key, String column, String message) {
    dimensions.parquet("SELECT " + key + " v", "keys.parquet");

    assertThat(dimensions.refusal("path: keys.parquet, join: {" + column + ": v}"))
        .contains("line 5", message);
  }

  @Test
  void keysThatCanMatchAreAccepted() {
    dimensions.parquet(
        "FROM (VALUES (7, 7.0::DOUBLE, TIMESTAMP '2026-03-01'), (8, 8.0, TIMESTAMP '2026-03-01 01:00:00')) t(a, b, c)",
        "keys.parquet");

    assertThat(dimensions.rows("path: keys.parquet, join: {k: a, n: b, at: c}"))
        .containsExactly("7|7|2026-03-01T05:00:00Z", "8|8|2026-03-01T06:00:00Z");
  }
}
