package kiosko.tests.files;

import static org.assertj.core.api.Assertions.assertThat;

import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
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

  @Test
  void ordersAreEnrichedFromPostgresAnErpAndParquet() {
    try (Shop shop = new Shop(1)) {
      shop.write(
          "prices.csv",
          """
          sku,price,active,since,until
          MUG,9.50,t,-infinity,2026-03-01 12:30:00.5+01
          MUG,10.00,f,2026-03-01 12:30:00.5+01,infinity
          """);
      shop.write(
          "materials.csv",
          """
          MATNR;DATAB;DATBI;LOEDT
          000000000000004711;01.01.2026;28.02.2026;00.00.0000
          000000000000004711;01.03.2026;00.00.0000;15.06.2026
          """);
      DuckDb.run(
          "COPY (SELECT UUID '11111111-2222-4333-8444-555555555555' store, '007' zip) TO '"
              + shop.folder.resolve("stores")
              + "' (FORMAT parquet, PARTITION_BY zip)");
      shop.usePipeline(
          """
          format: json
          fields: {id: int, sku: string, material: long, store: string, at: timestamp}
          id: id
          dimensions:
            - path: prices.csv
              join: {sku: sku}
              valid: {at: at, from: since, to: until}
              columns: {price: "decimal(10,2)", active: boolean}
            - path: materials.csv
              join: {material: MATNR}
              valid: {at: at, from: DATAB, to: DATBI, to_inclusive: true, format: d.M.yyyy}
              columns: {loedt: "date?"}
            - path: stores
              join: {store: store}
          """);
      String rest =
          "\"sku\": \"MUG\", \"material\": 4711, \"store\": \"11111111-2222-4333-8444-555555555555\"}";
      shop.sendJson(
          "{\"id\": 1, \"at\": \"2026-02-28T23:30:00Z\", " + rest,
          "{\"id\": 2, \"at\": \"2026-03-01T11:30:00.5Z\", " + rest);
      shop.enrich();

      assertThat(shop.enrichedRows("price", "active", "loedt", "zip"))
          .containsExactly("9.50|true|null|007", "10.00|false|2026-06-15|007");
      shop.assertBalanced(new Counts(2, 0, 0, 0, 0));
    }
  }
}
