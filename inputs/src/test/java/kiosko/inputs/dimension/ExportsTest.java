package kiosko.inputs.dimension;

import static org.assertj.core.api.Assertions.assertThat;

import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Dimensions as databases and spreadsheets export them. */
class ExportsTest {
  private final Dimensions dimensions = new Dimensions();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      \\N                              | string    | null
      NULL                             | string    | NULL
      ="007"                           | string    | 007
      (null)                           | decimal   | null
      NaT                              | timestamp | null
      0000-00-00                       | date      | null
      00000000                         | date      | null
      0000-00-00 00:00:00.000000       | timestamp | null
      1890-01-01 00:53:28+00:53:28     | timestamp | 1890-01-01T00:00:00Z
      02-MAR-26 09.15.00.250000000 PM  | timestamp | 2026-03-03T02:15:00.250Z
      2026-03-02-09.15.00.000000       | timestamp | 2026-03-02T14:15:00Z
      Mar  2 2026  9:15:00:250PM       | timestamp | 2026-03-03T02:15:00.250Z
      2026-03-02 09:15:00.0000000 +01:00 | timestamp | 2026-03-02T08:15:00Z
      2026-03-02 00:00:00+01           | date      | 2026-03-02
      0E-8                             | decimal   | 0
      """)
  void aCellIsTheValueThatItsWriterMeant(String cell, String type, String expected) {
    Project.write(dimensions.folder.resolve("t.csv"), "k,v\na," + cell + "\n");

    assertThat(dimensions.rows("path: t.csv, join: {k: k}, columns: {v: '" + type + "?'}"))
        .containsExactly("a|" + expected);
  }

  @Test
  void anExactNameWinsAndTwoLooseOnesAreRefused() {
    Project.write(dimensions.folder.resolve("t.csv"), "k,Unit Price,unit_price\na,9,3\n");
    String dimension = "path: t.csv, join: {k: k}, columns: ";

    assertThat(
            dimensions.rows(dimension + "{list: {type: int, from: Unit Price}, unit_price: int}"))
        .containsExactly("a|9|3");
    assertThat(dimensions.refusal(dimension + "{UNIT_PRICE: int}"))
        .contains("\"Unit Price\" and \"unit_price\"");
  }

  @Test
  void anInclusiveDayThatStartsAfterMidnightCountsWhole() {
    // Bogota's clocks went from 00:00 to 01:00 on this day.
    Project.write(
        dimensions.folder.resolve("t.csv"),
        "k,a,b\nx,1992-05-01,1992-05-02\ny,1992-05-01,1992-05-03\n");

    assertThat(
            dimensions.rows(
                "path: t.csv, join: {k: k}, valid: {at: at, from: a, to: b, to_inclusive: true}"))
        .map(row -> row.replaceAll(".*\\||T.*", ""))
        .containsExactly("1992-05-03", "1992-05-04");
  }
}
