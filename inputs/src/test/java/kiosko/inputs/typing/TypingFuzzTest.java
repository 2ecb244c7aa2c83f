package kiosko.inputs.typing;

import java.util.List;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.Test;

class TypingFuzzTest {
  private static final List<String> NUMBERS =
      List.of("$1,299.00", "1.299,00 €", "(12.50)", "0,25-", "12,34,567.5", "1'234.5", "1.5e3");
  private static final List<String> TIMES =
      List.of(
          "25.03.2026",
          "3/25/2026 11:30 PM",
          "Wed, 25th March 2026",
          "20260325",
          "2026-03-25 09:15:00.5+01",
          "25-MAR-26 09.15.00 PM",
          "Mar 25 2026 9:15:00:250PM");

  @Test
  void aNumberIsReadOrIsEmpty() {
    List<NumberParser> parsers = List.of(new NumberParser('.', true), new NumberParser(',', false));
    new Fuzz(1, 10_000).text(NUMBERS, text -> parsers.forEach(parser -> parser.read(text)));
  }

  @Test
  void aTimeIsReadOrIsEmpty() {
    new Fuzz(2, 3000)
        .text(
            TIMES,
            text -> {
              for (TimeParser parser : TimeParser.values()) {
                parser.read(text).ifPresent(time -> parser.patternFor(text));
              }
            });
  }

  @Test
  void anyValuesGetAType() {
    new Fuzz(3, 3000)
        .text(
            List.of(String.join("|", NUMBERS), String.join("|", TIMES), "1|22|NULL", "true|false"),
            text -> TypeGuess.of("v", List.of(text.split("\\|", 20))));
  }
}
