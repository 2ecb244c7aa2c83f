package kiosko.bench;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import kiosko.bench.peer.DuckDbQuery;

/**
 * A chain's sales as its tills export them, unlike Kiosko's own: an id of two columns, local times
 * in no order, free text, and 50,000 products, of which one in a hundred is not in the catalog.
 */
record TillExport(Path folder, String topic, long lines) {
  private static final String PIPELINE =
      """
      timezone: Europe/Madrid
      fields:
        receipt: string
        line: int
        till: int
        ean: string
        qty: decimal(9,3)
        unit_price: decimal(9,2)
        sold_at: {type: timestamp, format: dd/MM/yyyy HH:mm:ss}
        email: string?
        note: string?
      id: [receipt, line]
      dimensions:
        - {path: tills.csv, join: {till: till}}
        - {path: catalog.csv, join: {ean: ean}, columns: {title: string, aisle: string, cost: "decimal(9,2)"}}
      columns:
        revenue: qty * unit_price
        margin: revenue - qty * cost
      report: {time: sold_at, units: qty}
      """;

  Path sales() {
    return folder.resolve("sales.csv");
  }

  Path tills() {
    return folder.resolve("tills.csv");
  }

  Path catalog() {
    return folder.resolve("catalog.csv");
  }

  Path pipeline() {
    return folder.resolve("pipeline.yaml");
  }

  long unmatched() {
    return lines / 100;
  }

  void write() throws IOException, SQLException {
    Files.createDirectories(folder);
    Files.writeString(pipeline(), "topic: " + topic + "\n" + PIPELINE);
    writeCatalog(0);
    DuckDbQuery.run(
        format(
            """
            COPY (SELECT i AS "Till", 'Tienda ' || i // 8 AS "Shop", 'Región ' || i %% 17 AS "Region"
              FROM range(2000) t(i)) TO '%s';
            COPY (SELECT upper(md5((i // 4)::VARCHAR)[:14]) AS "Receipt", i %% 4 + 1 AS "Line",
              hash(i // 4) %% 2000 AS "Till",
              8400000000000 + if(i %% 100 = 99, 50000 + i %% 7, hash(i) %% 50000) AS "EAN",
              (1 + hash(i, 1) %% 3000 / 1000)::DECIMAL(9,3) AS "Qty",
              (hash(i, 2) %% 9000 / 100)::DECIMAL(9,2) AS "Unit Price",
              strftime(TIMESTAMP '2026-04-01' + to_seconds(hash(i // 4, 3) %% (180 * 86400)),
                '%%d/%%m/%%Y %%H:%%M:%%S') AS "Sold At",
              if(i // 4 %% 3 = 0, 'cliente' || i // 48 || '@example.com', NULL) AS "Email",
              if(i %% 11 = 0, 'Sin bolsa, "frágil" ' || hash(i, 4), NULL) AS "Note"
              FROM range(%d) t(i)) TO '%s'
            """,
            tills(), lines, sales()));
  }

  /** The products of aisle 0 cost so much more. */
  void writeCatalog(int rise) throws SQLException {
    DuckDbQuery.run(
        format(
            """
            COPY (SELECT 8400000000000 + i AS "EAN", 'Artículo ' || md5(i::VARCHAR) AS "Title",
              'Pasillo ' || i %% 10 AS "Aisle", (i %% 700 / 100 + if(i %% 10 = 0, %d, 0))::DECIMAL(9,2) AS "Cost"
              FROM range(50000) t(i)) TO '%s'
            """,
            rise, catalog()));
  }
}
