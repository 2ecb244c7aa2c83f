package kiosko.audit.report;

import static java.util.Objects.requireNonNullElse;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.schemas.failure.RefusedException;
import kiosko.tables.ledger.Columns;
import kiosko.tables.ledger.PinnedTables;
import kiosko.tables.snapshot.Snapshot;
import kiosko.tables.spark.SparkSettings;
import kiosko.tables.spark.SparkTypes;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * Orders, units and revenue from {@code enriched}, by some columns.
 *
 * @param groupCount how many groups there are, of which {@code groups} may be only the top
 */
public record Report(List<String> by, List<Group> groups, long groupCount, Group total) {
  /** Not a column: the business day of the pipeline's report time, in its time zone. */
  public static final String DAY = "day";

  private static final int MOST_GROUPS = 100_000;

  /** {@code units} and {@code revenue} are null if the pipeline has no such column. */
  public record Group(
      List<@Nullable Object> keys,
      long orders,
      @Nullable BigDecimal units,
      @Nullable BigDecimal revenue) {}

  /**
   * What to report.
   *
   * @param by empty takes the first dimension's key and text columns
   * @param top only the groups with the most revenue
   * @param revenue a column to sum in place of the pipeline's
   */
  public record Request(List<String> by, @Nullable Integer top, @Nullable String revenue) {
    public static final Request USUAL = new Request(List.of(), null, null);
  }

  public static Report of(OutFolder out, SparkSettings settings, Request request) {
    PinnedTables tables = PinnedTables.require(out);
    Snapshot snapshot = tables.snapshotWithoutRows();
    ReportColumns columns = new ReportColumns(snapshot, request);
    SparkSession spark = settings.newSession(snapshot.pipeline().timezone());
    Dataset<Row> enriched = tables.enriched().read(spark, Columns.enriched(snapshot));
    Column[] keys = columns.keys();
    Dataset<Row> grouped =
        enriched
            .groupBy(keys)
            .agg(
                functions.count(lit(1)).as("all orders"),
                sum(columns.units()).as("all units"),
                sum(columns.revenue()).as("all revenue"))
            .localCheckpoint();
    Row total =
        grouped
            .agg(
                coalesce(sum("all orders"), lit(0L)),
                sum("all units"),
                sum("all revenue"),
                functions.count(lit(1)))
            .head();

    Integer top = request.top();
    if (Math.min(total.getLong(3), requireNonNullElse(top, Integer.MAX_VALUE)) > MOST_GROUPS) {
      throw new RefusedException(
          "That gives %,d groups, and a report shows at most %,d. Add --top, or group by fewer columns.",
          total.getLong(3), MOST_GROUPS);
    }
    Stream<Column> byKeys = Stream.of(SparkTypes.columns(columns.by()));
    Stream<Column> order =
        top == null
            ? byKeys
            : Stream.concat(Stream.of(col("all revenue").desc(), col("all orders").desc()), byKeys);
    List<Row> rows =
        grouped
            .orderBy(order.toArray(Column[]::new))
            .limit(Math.min(MOST_GROUPS, requireNonNullElse(top, MOST_GROUPS)))
            .collectAsList();
    return new Report(
        columns.by(),
        rows.stream().map(row -> group(row, keys.length)).toList(),
        total.getLong(3),
        group(total, 0));
  }

  private static Group group(Row row, int keys) {
    return new Group(
        Arrays.asList(IntStream.range(0, keys).mapToObj(row::get).toArray()),
        row.getLong(keys),
        number(row.get(keys + 1)),
        number(row.get(keys + 2)));
  }

  private static @Nullable BigDecimal number(@Nullable Object sum) {
    return sum == null ? null : new BigDecimal(sum.toString());
  }
}
