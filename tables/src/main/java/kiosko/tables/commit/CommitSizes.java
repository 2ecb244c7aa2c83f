package kiosko.tables.commit;

import java.util.SortedMap;
import java.util.TreeMap;
import kiosko.spark.row.InternalRows;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Counts the rows that each commit wrote. */
public final class CommitSizes {
  private CommitSizes() {}

  /** By sequence number. It is not a {@code groupBy}, since the job must never shuffle. */
  public static SortedMap<Long, Long> of(Dataset<Row> table) {
    return InternalRows.of(table.select(Columns.SEQUENCE).na().drop())
        .aggregate(
            new TreeMap<Long, Long>(),
            (sizes, row) -> {
              sizes.merge(row.getLong(0), 1L, Long::sum);
              return sizes;
            },
            (sizes, more) -> {
              more.forEach((sequence, rows) -> sizes.merge(sequence, rows, Long::sum));
              return sizes;
            });
  }
}
