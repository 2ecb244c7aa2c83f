package kiosko.tables.commit;

import java.util.SortedMap;
import java.util.TreeMap;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.OrderRows;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Counts the records that each commit enriched. */
public final class CommitSizes {
  private CommitSizes() {}

  /** By sequence number. It is not a {@code groupBy}, since the job must never shuffle. */
  public static SortedMap<Long, Long> of(Dataset<Row> enriched, Pipeline pipeline) {
    return InternalRows.of(
            OrderRows.firstOf(enriched, pipeline).select(Columns.SEQUENCE).na().drop())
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
