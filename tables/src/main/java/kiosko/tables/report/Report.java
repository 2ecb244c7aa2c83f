package kiosko.tables.report;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;

import com.google.common.collect.Streams;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.schemas.outcome.Counts;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Orders, units and revenue from {@code enriched}, by some columns.
 *
 * @param groupCount how many groups there are, of which {@code groups} may be only the top
 * @param notes what the figures leave out
 */
public record Report(
    List<String> by, List<Group> groups, long groupCount, Group total, List<String> notes) {
  /** Not a column: the business day of the pipeline's report time, in its time zone. */
  static final String DAY = "day";

  private static final int MAX_GROUPS = 100_000;
  private static final String ORDERS = "all orders";

  /** A sum is null if the pipeline has no such column, and has the same scale in every group. */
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
    public static final Request DEFAULT = new Request(List.of(), null, null);
  }

  public static Report of(OutFolder out, SparkSettings settings, Request request) {
    PinnedTables tables = PinnedTables.require(out);
    tables.requireUntampered();
    try {
      return of(tables, settings, request);
    } catch (Exception e) {
      tables.enriched().refuseIfDamageCaused(e);
      throw e;
    }
  }

  private static Report of(PinnedTables tables, SparkSettings settings, Request request) {
    DimensionSnapshot snapshot = tables.snapshotWithoutRows();
    ReportColumns columns = new ReportColumns(snapshot, request);
    SparkSession spark = settings.newSession(snapshot.pipeline().timezone());
    Dataset<Row> enriched = tables.enriched().read(spark, Columns.enriched(snapshot));
    ColumnSum units = columns.unitsSum();
    ColumnSum revenue = columns.revenueSum();
    Column[] sums = Stream.concat(units.ofRows(), revenue.ofRows()).toArray(Column[]::new);
    Dataset<Row> grouped =
        enriched.groupBy(columns.keys()).agg(count(lit(1)).as(ORDERS), sums).localCheckpoint();
    Stream<Column> orders = Stream.of(coalesce(sum(ORDERS), lit(0L)).as(ORDERS));
    Stream<Column> totals = Streams.concat(orders, units.ofGroups(), revenue.ofGroups());
    Row total = grouped.agg(count(lit(1)), totals.toArray(Column[]::new)).head();
    long groupCount = total.getLong(0);

    int top = requireNonNullElse(request.top(), Integer.MAX_VALUE);
    if (Math.min(groupCount, top) > MAX_GROUPS) {
      throw new RefusedException(
          "That gives %,d groups, and a report shows at most %,d. Add %s, or group by fewer columns.",
          groupCount, MAX_GROUPS, Setting.TOP);
    }
    List<Column> order = new ArrayList<>(List.of(SparkTypes.columns(columns.by())));
    if (request.top() != null) {
      order.addAll(0, List.of(revenue.rank().desc(), col(ORDERS).desc()));
    }
    Dataset<Row> sorted = grouped.orderBy(order.toArray(Column[]::new));
    List<Row> rows = new ArrayList<>(sorted.limit(Math.min(MAX_GROUPS, top)).collectAsList());
    rows.add(total);
    List<Group> groups = groups(rows, columns.by().size(), units.read(rows), revenue.read(rows));
    Group all = groups.remove(groups.size() - 1);
    Stream<String> notes =
        Streams.concat(rejects(tables), units.notes(total), revenue.notes(total));
    return new Report(columns.by(), groups, groupCount, all, notes.distinct().toList());
  }

  /** The last row is the total, which has no keys. */
  private static List<Group> groups(
      List<Row> rows,
      int keys,
      List<@Nullable BigDecimal> units,
      List<@Nullable BigDecimal> revenue) {
    List<Group> groups = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      Row row = rows.get(i);
      Object[] key =
          IntStream.range(0, i == rows.size() - 1 ? 0 : keys).mapToObj(row::get).toArray();
      groups.add(
          new Group(Arrays.asList(key), row.<Long>getAs(ORDERS), units.get(i), revenue.get(i)));
    }
    return groups;
  }

  private static Stream<String> rejects(PinnedTables tables) {
    Counts counts = tables.record().state().counts();
    return counts.rejected() == counts.duplicate()
        ? Stream.of()
        : Stream.of(
            format(
                "Not in these figures: %,d malformed, %,d unmatched and %,d conflicting records, which are in rejected.",
                counts.malformed(), counts.unmatched(), counts.conflict()));
  }
}
