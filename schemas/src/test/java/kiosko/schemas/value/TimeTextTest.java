package kiosko.schemas.value;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class TimeTextTest {
  private static final TimeText ISO = new TimeText(null, ZoneOffset.UTC);
  private static final Conversion TIMESTAMP =
      new Conversion(
          Field.required("at", ValueType.of(ValueType.Kind.TIMESTAMP)), ZoneOffset.ofHours(3));
  private static final List<String> SAMPLES =
      List.of(
          "2024-02-29",
          "2026-03-02T08:15:00Z",
          "2024-02-29 23:59:59.123456789+05:30",
          "0001-01-01T00:00:00.5-00:30",
          "2026-12-31T12:00:00",
          "2026-03-02T08:15:00.25-18:00");

  @Property(seed = "1", tries = 20)
  void theCommonFormIsReadAsTheFormatterReadsIt(@ForAll long seed) {
    Random random = new Random(seed);
    String signs = "0123456789012369-+:.TtZz ,";
    for (String sample : SAMPLES) {
      assertThat(IsoTimes.parse(sample)).isEqualTo(ISO.parseByFormatter(sample));
      for (int i = 0; i < 200; i++) {
        int at = random.nextInt(sample.length() + 1);
        String put =
            random.nextInt(8) == 0
                ? ""
                : String.valueOf(signs.charAt(random.nextInt(signs.length())));
        String text = new StringBuilder(sample).replace(at, at + random.nextInt(2), put).toString();

        assertThat(read(ISO::parse, text)).as(text).isEqualTo(read(ISO::parseByFormatter, text));
        long micros = TIMESTAMP.micros(("12" + text + "34").toCharArray(), 2, text.length());
        if (micros != Conversion.NOT_PLAIN) {
          assertThat(Instant.EPOCH.plus(micros, ChronoUnit.MICROS))
              .as(text)
              .isEqualTo(TIMESTAMP.apply(text));
        }
      }
    }
  }

  @Test
  void onlyAnExactInstantTakesTheShortcutToMicroseconds() {
    assertThat(SAMPLES)
        .filteredOn(
            text -> TIMESTAMP.micros(text.toCharArray(), 0, text.length()) != Conversion.NOT_PLAIN)
        .containsExactly(
            "2026-03-02T08:15:00Z", "0001-01-01T00:00:00.5-00:30", "2026-03-02T08:15:00.25-18:00");
  }

  private static Object read(Function<String, Temporal> parser, String text) {
    try {
      return parser.apply(text);
    } catch (DateTimeException | BadValueException e) {
      return "refused";
    }
  }
}
