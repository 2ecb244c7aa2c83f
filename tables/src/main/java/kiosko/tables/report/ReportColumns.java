package kiosko.tables.report;

import static java.util.Objects.requireNonNullElse;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.to_date;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.DataTypes;

/** Finds the columns that a report asks for, before Spark is started. */
public final class ReportColumns {
  private final Map<String, ValueType> types = new LinkedHashMap<>();
  private final Pipeline.ReportColumns named;
  private final List<String> by;
  private final String revenue;

  public ReportColumns(DimensionSnapshot snapshot, Report.Request request) {
    Stream.of(Columns.enriched(snapshot).fields())
        .forEach(
            column ->
                types.put(column.name(), SparkTypes.valueType(column.dataType()).orElseThrow()));
    this.named = snapshot.pipeline().report();
    this.by =
        request.by().isEmpty()
            ? usualGroups(snapshot)
            : request.by().stream().map(Names::normalize).distinct().toList();
    this.revenue = Names.normalize(requireNonNullElse(request.revenue(), named.revenue()));
    for (String name : by) {
      if (isBusinessDay(name) && !types.getOrDefault(named.time(), ValueType.STRING).isTime()) {
        throw new RefusedException(
            "Cannot report by day: %s is not a date or timestamp column. Name one in the pipeline, as report: {time: COLUMN}.",
            named.time());
      }
      if (!isBusinessDay(name) && !types.containsKey(name)) {
        throw new RefusedException(
            "Cannot report by %s: enriched has no such column. %s",
            name,
            Names.suggest(
                name, Stream.concat(types.keySet().stream(), Stream.of(Report.DAY)).toList()));
      }
    }
    if (request.revenue() != null && !isNumber(revenue)) {
      throw new RefusedException(
          "Cannot sum %s: it is not a column of numbers. %s",
          revenue, Names.suggest(revenue, types.keySet().stream().filter(this::isNumber).toList()));
    }
  }

  /**
   * By the widest place that the first dimension names, such as the city, and by day if orders have
   * a time.
   */
  public static ReportColumns placeAndDay(DimensionSnapshot snapshot) {
    List<String> usual = usualGroups(snapshot);
    String time = snapshot.pipeline().report().time();
    Stream<String> day =
        snapshot.columns().stream()
            .filter(column -> column.name().equals(time) && column.type().isTime())
            .map(column -> Report.DAY);
    return new ReportColumns(
        snapshot,
        new Report.Request(
            Stream.concat(usual.stream().skip(Math.max(0, usual.size() - 1)), day).toList(),
            null,
            null));
  }

  private static List<String> usualGroups(DimensionSnapshot snapshot) {
    return snapshot.loaded().dimensions().stream()
        .limit(1)
        .flatMap(
            first ->
                Stream.concat(
                    first.keys().stream(),
                    first.kept().stream()
                        .filter(kept -> kept.type().equals(ValueType.STRING))
                        .limit(2)))
        .map(Field::name)
        .toList();
  }

  public List<String> by() {
    return by;
  }

  public Column[] keys() {
    return by.stream()
        .map(
            name ->
                isBusinessDay(name)
                    ? to_date(SparkTypes.column(named.time())).as(name)
                    : SparkTypes.column(name))
        .toArray(Column[]::new);
  }

  ColumnSum unitsSum() {
    return sum("units", named.units());
  }

  ColumnSum revenueSum() {
    return sum("revenue", revenue);
  }

  public Column revenue() {
    return isNumber(revenue) ? SparkTypes.column(revenue) : lit(null).cast(DataTypes.LongType);
  }

  private ColumnSum sum(String figure, String name) {
    return new ColumnSum(figure, name, types.getOrDefault(name, ValueType.STRING));
  }

  private boolean isNumber(String name) {
    return types.getOrDefault(name, ValueType.STRING).isNumber();
  }

  private boolean isBusinessDay(String name) {
    return name.equals(Report.DAY) && !types.containsKey(name);
  }
}
