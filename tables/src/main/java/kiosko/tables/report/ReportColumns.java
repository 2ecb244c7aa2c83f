package kiosko.tables.report;

import static java.util.Objects.requireNonNullElse;
import static kiosko.spark.row.SparkTypes.column;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.to_date;

import com.google.common.collect.Streams;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.inputs.dimension.Dimension;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/** Finds the columns that a report asks for, before Spark is started. */
public final class ReportColumns {
  static final String NO_TIME =
      "the pipeline names no time for reports. Add report: {time: COLUMN}, with a date or a timestamp, and run enrich once.";

  private final Map<String, ValueType> types = new LinkedHashMap<>();
  private final Pipeline.ReportColumns named;
  private final List<String> by;
  private final String revenue;
  private final Set<String> ofItems;

  public ReportColumns(DimensionSnapshot snapshot, Report.Request request) {
    for (StructField column : Columns.enriched(snapshot).fields()) {
      types.put(column.name(), SparkTypes.valueType(column.dataType()).orElseThrow());
    }
    this.named = snapshot.pipeline().report();
    this.ofItems = snapshot.itemColumns();
    this.by =
        request.by().isEmpty()
            ? defaultGroups(snapshot)
            : request.by().stream().map(Names::normalize).distinct().toList();
    this.revenue = Names.normalize(requireNonNullElse(request.revenue(), named.revenue()));
    for (String name : by) {
      if (isBusinessDay(name) && !typeOf(named.time()).isTime()) {
        throw new RefusedException("Cannot report by day: %s", NO_TIME);
      }
      if (!isBusinessDay(name) && !types.containsKey(name)) {
        List<String> known = Stream.concat(types.keySet().stream(), Stream.of(Report.DAY)).toList();
        throw new RefusedException(
            "Cannot report by %s: enriched has no such column. %s",
            name, Names.suggest(name, known));
      }
    }
    if (request.revenue() != null && !isNumber(revenue)) {
      throw new RefusedException(
          "Cannot sum %s: enriched has no such column of numbers. %s",
          revenue, Names.suggest(revenue, types.keySet().stream().filter(this::isNumber).toList()));
    }
  }

  /** Groups by the last default column, such as the city, and by day if orders have a time. */
  public static ReportColumns placeAndDay(DimensionSnapshot snapshot) {
    List<String> by = new ArrayList<>();
    Streams.findLast(defaultGroups(snapshot).stream()).ifPresent(by::add);
    if (snapshot.orderTime().isPresent()) {
      by.add(Report.DAY);
    }
    return new ReportColumns(snapshot, Report.Request.by(by));
  }

  /** The first dimension's keys, and its first two text columns. */
  private static List<String> defaultGroups(DimensionSnapshot snapshot) {
    if (snapshot.loaded().dimensions().isEmpty()) {
      return List.of();
    }
    Dimension first = snapshot.loaded().dimensions().get(0);
    Stream<Field> texts =
        first.kept().stream().filter(kept -> kept.type().equals(ValueType.STRING));
    return Stream.concat(first.keys().stream(), texts.limit(2)).map(Field::name).toList();
  }

  public List<String> by() {
    return by;
  }

  public Column[] keys() {
    return by.stream()
        .map(name -> isBusinessDay(name) ? to_date(column(named.time())).as(name) : column(name))
        .toArray(Column[]::new);
  }

  /** Whether one order can be in several groups. */
  boolean splitsOrders() {
    return by.stream()
        .map(name -> isBusinessDay(name) ? named.time() : name)
        .anyMatch(ofItems::contains);
  }

  public boolean isRevenueOfItem() {
    return ofItems.contains(revenue);
  }

  ColumnSum unitsSum() {
    return new ColumnSum(
        "units", named.units(), typeOf(named.units()), ofItems.contains(named.units()));
  }

  ColumnSum revenueSum() {
    return new ColumnSum("revenue", revenue, typeOf(revenue), isRevenueOfItem());
  }

  public Column revenue() {
    return isNumber(revenue) ? column(revenue) : lit(null).cast(DataTypes.LongType);
  }

  private boolean isNumber(String name) {
    return typeOf(name).isNumber();
  }

  /** A missing column counts as text, which is neither a number nor a time. */
  private ValueType typeOf(String name) {
    return types.getOrDefault(name, ValueType.STRING);
  }

  private boolean isBusinessDay(String name) {
    return name.equals(Report.DAY) && !types.containsKey(name);
  }
}
