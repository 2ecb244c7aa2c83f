package kiosko.simulator.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.ZoneOffset;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutputValueTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          timestamp      | 2026-03-02T12:00:00.123Z | 1772452800.123       | true
          timestamp      | 2026-03-02T12:00:00.123Z | 1772452800.1229999   | true
          timestamp      | 2026-03-02T12:00:00Z     | 1772452800.9         | false
          timestamp      | 2026-03-02T12:00:00Z     | 18446744075482004416 | false
          timestamp      | 1985-01-01T00:00:00Z     | 473385600000         | true
          timestamp      | 1985-01-01T00:00:00Z     | 473385600001         | false
          date           | 9999-12-31               | 2932896              | true
          date           | 1970-01-01               | 20514                | false
          double         | 0.3                      | 0.30000000000000004  | true
          double         | 20000000.01              | 20000000.02          | false
          decimal(12,2)  | 3.30                     | 3.30000000000003     | true
          decimal(12,2)  | 123456789.01             | 123456789.105        | false
          decimal(20,2)  | 123456789012345.01       | 123456789012345.02   | false
          decimal(23,13) | 12345.3333333333333      | 12345.333333333334   | true
          decimal(38,18) | 3.3                      | 3.3000000000000003   | true
          decimal(38,18) | 3.3                      | 3.300000000000000001 | false
          """)
  void aNumberMatchesInAnotherFormButNotWithAnotherValue(
      String type, String expected, BigDecimal stored, boolean matches) {
    Field column = Field.optional("value", ValueType.parse(type).orElseThrow());
    Object value = new Conversion(column, ZoneOffset.UTC).apply(expected);

    assertThat(new OutputValue(column, ZoneOffset.UTC).matches(value, stored)).isEqualTo(matches);
  }

  @Test
  void aDerivedInfinityOrNanMatchesOnlyItself() {
    OutputValue value =
        new OutputValue(
            Field.optional("ratio", ValueType.of(ValueType.Kind.DOUBLE)), ZoneOffset.UTC);

    assertThat(value.matches(Double.POSITIVE_INFINITY, 1.0)).isFalse();
    assertThat(value.matches(Double.POSITIVE_INFINITY, "Infinity")).isTrue();
    assertThat(value.matches(Double.NaN, Double.NaN)).isTrue();
  }
}
