package kiosko.tests.files;

import static org.assertj.core.api.Assertions.assertThat;

import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.Test;

class ExportedDimensionsTest {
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
      shop.assertVerified(new Counts(2, 0, 0, 0, 0));
    }
  }
}
