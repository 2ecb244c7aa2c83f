package kiosko.schemas.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.ZoneId;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConversionTest {
  private static Object convert(String type, String timeFormat, Object value) {
    Field field =
        new Field("f", ValueType.parse(type).orElseThrow(), false, List.of("f"), timeFormat);
    return new Conversion(field, ZoneId.of("America/Bogota")).apply(value);
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
      timestamp, ,                 2026-01-31T23:30:00,       2026-02-01T04:30:00Z
      timestamp, ,                 2026-01-31 23:30:00+01:00, 2026-01-31T22:30:00Z
      timestamp, ,                 2026-01-31,                2026-01-31T05:00:00Z
      timestamp, dd/MM/yyyy HH:mm, 01/02/2026 08:05,          2026-02-01T13:05:00Z
      timestamp, yyyyMMddHH'Z',    2026020108Z,               2026-02-01T08:00:00Z
      timestamp, epoch_millis,     1500,                      1970-01-01T00:00:01.500Z
      date,      ,                 2026-02-01T04:30:00Z,      2026-01-31
      decimal,   ,                 0.1,                       0.100000
      int,       ,                 3.0,                       3
      boolean,   ,                 Y,                         true
      """)
  void textBecomesItsType(String type, String timeFormat, String text, String expected) {
    assertThat(convert(type, timeFormat, text)).hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "decimal,0.1234567",
    "decimal,1e13",
    "decimal,1e999999999",
    "double,NaN",
    "int,2.5",
    "int,3000000000",
    "date,1700000000",
    "timestamp,2026-02-30"
  })
  void nothingIsLostSilently(String type, String text) {
    assertThatThrownBy(() -> convert(type, null, text))
        .isInstanceOf(BadValueException.class)
        .hasMessageContaining(text);
  }

  @Property(seed = "1", tries = 3000)
  void aDoubleIsRoundedAsItsShortestDigitsWouldBe(
      @ForAll @LongRange(min = -1L << 50, max = 1L << 50) long digits,
      @ForAll @IntRange(min = 4, max = 12) int places) {
    double value = BigDecimal.valueOf(digits, places).doubleValue();

    assertThat(convert("decimal", null, value))
        .isEqualTo(BigDecimal.valueOf(value).setScale(6, RoundingMode.HALF_UP));
  }
}
