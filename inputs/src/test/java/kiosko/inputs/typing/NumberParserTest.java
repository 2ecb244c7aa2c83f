package kiosko.inputs.typing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import kiosko.inputs.dimension.Dimensions;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NumberParserTest {
  private final Dimensions dimensions = new Dimensions();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {"1 234,567|1234.567", "1'234.567|1234.567", "1 234 567|1234567", "($1.5e-1)|-0.15"})
  void aNumberGroupsItsDigitsWithOneSeparator(String written, String read) {
    assertThat(dimensions.rows(prices(written))).containsExactly("0|" + read);
  }

  @Test
  void aNumberHasOneMinus() {
    assertThat(dimensions.refusal(prices("-5-"))).contains("line 2", "does not fit");
  }

  @Test
  void dollarsOfTwoCountriesAreTwoCurrencies() {
    assertThat(dimensions.rows(prices("US$5", "-US$6", "7"))).hasSize(3);
    assertThat(dimensions.refusal(prices("US$5", "CA$6")))
        .contains("line 3", "earlier ones are in US$");
  }

  private String prices(String... values) {
    Project.write(
        dimensions.folder.resolve("prices.csv"),
        IntStream.range(0, values.length)
            .mapToObj(i -> i + ";" + values[i])
            .collect(joining("\n", "k;price\n", "")));
    return "path: prices.csv, join: {k: k}, columns: {price: decimal}";
  }
}
