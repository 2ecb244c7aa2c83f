package kiosko.bench;

import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.LongStream;
import kiosko.bench.peer.StreamsOrder;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.producer.generate.OrderGenerator;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.storage.OutFolder;
import org.roaringbitmap.RoaringBitmap;

/** What a contender's output must come to before its time counts. */
record Totals(long rows, long distinctIds, long revenueMicros) {
  static Totals ofSeed(long orders) {
    long revenue =
        LongStream.range(0, orders)
            .mapToObj(Topics.generator()::order)
            .mapToLong(order -> order.quantity() * Math.round(order.unitPrice() * 1e6))
            .sum();
    return new Totals(orders, orders, revenue);
  }

  static Totals ofTable(Path table) throws SQLException {
    List<Long> row =
        query(
            table,
            "count(store_name || product_name), count(DISTINCT order_id), sum(revenue) * 1000000");
    return new Totals(row.get(0), row.get(1), row.get(2));
  }

  /** Some whole-numbered aggregates of a table's live files, read by another engine. */
  static List<Long> query(Path table, String aggregates) throws SQLException {
    return query("SELECT " + aggregates + " FROM " + filesOf(table));
  }

  /** A table's live files, in DuckDB's SQL. */
  static String filesOf(Path table) {
    OutFolder out = OutFolder.local(table.resolveSibling(""));
    String files =
        DeltaTable.open(out, table.endsWith("current") ? out.current() : out.enriched())
            .orElseThrow()
            .files()
            .stream()
            .map(file -> "'" + table.resolve(file.path()) + "'")
            .collect(joining(", "));
    return "read_parquet([" + files + "], union_by_name = true)";
  }

  static List<Long> query(String sql) throws SQLException {
    try (Connection duckDb = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = duckDb.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      List<Long> values = new ArrayList<>();
      for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
        values.add(row.getLong(column));
      }
      return values;
    }
  }

  static Totals ofTopic(TopicAdmin admin, String topic, boolean isJson) {
    OrderGenerator generator = Topics.generator();
    RoaringBitmap ids = new RoaringBitmap();
    LongSummaryStatistics revenue = new LongSummaryStatistics();
    try (RangeReader<byte[]> reader = RangeReader.committed(admin.connection(), topic)) {
      reader.readAll(
          admin.require(topic),
          record -> {
            ids.add((int) generator.numberIn(ByteBuffer.wrap(record.key())));
            revenue.accept(StreamsOrder.revenueMicrosIn(record.value(), isJson));
          });
    }
    return new Totals(revenue.getCount(), ids.getLongCardinality(), revenue.getSum());
  }
}
