package kiosko.schemas.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.outcome.RejectCause;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValueFuzzTest {
  private static final ZoneId ZONE = ZoneId.of("America/Chicago");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      string         |                        | ñ 😀
      int            |                        | -2147483648
      long           |                        | 1.5e3
      double         |                        | 9007199254740992
      decimal(10,2)  |                        | 58.83000000000001
      decimal(38,18) |                        | -1.999e1
      decimal(10,2)  | base64                 | B88=
      decimal(10,2)  | unscaled               | 1999
      boolean        |                        | yes
      date           |                        | 2026-03-02
      date           | epoch_days             | 20514
      date           | epoch_millis           | 1772409600000
      timestamp      |                        | 2026-03-02T08:15:00.25-05:00
      timestamp      |                        | 2026-03-02 08:15:00 CST
      timestamp      |                        | 2026-03-02T08:15+01:00[Europe/Paris]
      timestamp      |                        | 0000-00-00 00:00:00
      timestamp      | epoch_seconds          | 1772442900.5
      timestamp      | epoch_nanos            | 1772442900000000000
      timestamp      | excel_serial           | 46083.385416667
      timestamp      | dd MMM yyyy HH:mm zzzz | 02 Mar 2026 08:15 Central Standard Time
      timestamp      | yyyyMMddHHmm'Z'        | 202603020815Z
      """)
  void values(String type, String format, String sample) {
    Field field = new Field("a", ValueType.parse(type).orElseThrow(), true, List.of("a"), format);
    Conversion conversion = new Conversion(field, ZONE, Set.of(Conversion.Role.ORDER_TIME));

    new Fuzz(1, 500, BadValueException.class)
        .text(
            List.of(sample),
            text -> {
              requireFastPathAgrees(conversion, text);
              conversion.applyNullable(text);
            });
  }

  private static void requireFastPathAgrees(Conversion conversion, String text) {
    ValueType type = conversion.field().type();
    char[] chars = text.toCharArray();
    long unscaled =
        type.isShortDecimal() ? conversion.unscaled(chars, 0, chars.length) : Conversion.NOT_PLAIN;
    if (unscaled != Conversion.NOT_PLAIN) {
      assertThat(assertDoesNotThrow(() -> conversion.apply(text)))
          .isEqualTo(BigDecimal.valueOf(unscaled, type.scale()));
    }
    long micros = conversion.micros(chars, 0, chars.length);
    if (micros != Conversion.NOT_PLAIN) {
      assertThat(assertDoesNotThrow(() -> conversion.apply(text)))
          .isEqualTo(Epoch.EPOCH_MICROS.read(BigDecimal.valueOf(micros)));
    }
  }

  @Test
  void datePatterns() {
    new Fuzz(2, 2000, IllegalArgumentException.class)
        .text(
            List.of(
                "dd/MM/yyyy[ HH:mm[:ss]]",
                "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'",
                "EEE MMM ppd h:mm a z yyyy"),
            pattern -> new TimeText(pattern, ZONE).readsWhatItPrints());
  }

  @Test
  void aPatternCannotNestDeeperThanTheStack() {
    assertThatThrownBy(() -> new TimeText("[d".repeat(50_000), ZONE).readsWhatItPrints())
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void patternsThatJavaCrashesOnAreRefused() {
    assertThatThrownBy(() -> new TimeText("ppdMM", ZONE))
        .isInstanceOf(IllegalArgumentException.class);
    assertThat(new TimeText("dd/MM/" + "y".repeat(12), ZONE).readsWhatItPrints()).isFalse();
  }

  @Test
  void types() {
    new Fuzz(3, 1000)
        .text(
            List.of("decimal(38, 18)", "Timestamp"),
            text ->
                ValueType.parse(text)
                    .ifPresent(
                        type -> assertThat(ValueType.parse(type.toString())).contains(type)));
  }

  @Test
  void theDetailsOfRejects() {
    new Fuzz(4, 500)
        .text(
            List.of(
                "items[2]: price is \"1.5\", or 'x' at 12:30. Fix it",
                "stores has no row for id S9",
                "7 is already enriched (see partition 1, offset 2)"),
            detail -> {
              for (Reason reason : Reason.values()) {
                assertThat(RejectCause.of(reason, detail).reason()).isEqualTo(reason);
              }
            });
  }
}
