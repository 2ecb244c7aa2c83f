package kiosko.job.metrics;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import kiosko.inputs.dimension.Dimension;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * What the console shows of a batch's enriched orders. The sums are doubles, so not exact.
 *
 * @param revenue by the first text column of the first dimension
 * @param lastOrders a few, each as the text of some columns
 */
public record BatchPreview(Map<String, Double> revenue, List<List<String>> lastOrders)
    implements Serializable {
  public static final BatchPreview NOTHING = new BatchPreview(Map.of(), List.of());

  private static final String OTHERS = "(others)";
  private static final int MAX_GROUPS = 1000;
  private static final int ORDERS_SHOWN = 4;

  public BatchPreview plus(BatchPreview later) {
    Map<String, Double> sums = new HashMap<>(revenue);
    later.revenue.forEach(
        (group, sum) -> {
          boolean fits = sums.size() < MAX_GROUPS || sums.containsKey(group);
          sums.merge(fits ? group : OTHERS, sum, Double::sum);
        });
    List<List<String>> all = Stream.concat(lastOrders.stream(), later.lastOrders.stream()).toList();
    return new BatchPreview(
        sums, List.copyOf(all.subList(Math.max(0, all.size() - ORDERS_SHOWN), all.size())));
  }

  /** The ordinals of what is shown; -1 where the pipeline has no such column. */
  public record Shown(List<Field> all, int group, int revenue, List<Integer> shown)
      implements Serializable {
    public static Shown of(DimensionSnapshot snapshot) {
      List<Field> columns = snapshot.columns();
      List<String> names = Field.names(columns);
      List<String> labels =
          snapshot.loaded().dimensions().stream().flatMap(Shown::firstTextColumn).toList();
      Pipeline.ReportColumns report = snapshot.pipeline().report();
      List<String> id = snapshot.pipeline().id().subList(0, 1);
      List<Integer> shown =
          Stream.of(id, labels, List.of(report.units(), report.revenue()))
              .flatMap(List::stream)
              .map(names::indexOf)
              .filter(ordinal -> ordinal >= 0)
              .toList();
      int revenue = names.indexOf(report.revenue());
      boolean summable = revenue >= 0 && columns.get(revenue).type().isNumber();
      int group = summable && !labels.isEmpty() ? names.indexOf(labels.get(0)) : -1;
      return new Shown(columns, group, revenue, shown);
    }

    private static Stream<String> firstTextColumn(Dimension dimension) {
      return dimension.kept().stream()
          .filter(kept -> kept.type().equals(ValueType.STRING))
          .limit(1)
          .map(Field::name);
    }

    private List<String> textOf(UnsafeRow row) {
      return shown.stream().map(i -> SparkTypes.text(row, i, all.get(i).type())).toList();
    }

    public Optional<String> groupName() {
      return group < 0 ? Optional.empty() : Optional.of(all.get(group).name());
    }
  }

  /** Builds the preview of one task's rows. */
  public static final class Collector {
    private final Shown columns;
    private final ValueType revenueType;
    private final double unit;
    private final Map<UTF8String, double[]> sums = new HashMap<>();
    private final double[] others = new double[1];
    private final UnsafeRow[] last = new UnsafeRow[ORDERS_SHOWN];
    private long rows;

    public Collector(Shown columns, int width) {
      this.columns = columns;
      this.revenueType =
          columns.group < 0 ? ValueType.STRING : columns.all.get(columns.revenue).type();
      // A short decimal is a long in the row, and is summed as that.
      this.unit =
          revenueType.kind() == ValueType.Kind.DECIMAL
                  && revenueType.precision() <= Decimal.MAX_LONG_DIGITS()
              ? Math.pow(10, -revenueType.scale())
              : 0;
      Arrays.setAll(last, i -> new UnsafeRow(width));
    }

    /** The row's bytes must stay in place until {@link #finish}. */
    public void add(UnsafeRow row) {
      last[(int) (rows++ % ORDERS_SHOWN)].pointTo(
          row.getBaseObject(), row.getBaseOffset(), row.getSizeInBytes());
      if (columns.group >= 0 && !row.isNullAt(columns.revenue)) {
        sumFor(row.getUTF8String(columns.group))[0] += revenueOf(row);
      }
    }

    private double revenueOf(UnsafeRow row) {
      if (unit > 0) {
        return (double) row.getLong(columns.revenue) * unit;
      }
      Object value = requireNonNull(SparkTypes.get(row, columns.revenue, revenueType));
      return value instanceof Decimal decimal ? decimal.toDouble() : ((Number) value).doubleValue();
    }

    private double[] sumFor(@Nullable UTF8String group) {
      double[] sum = group == null ? others : sums.get(group);
      if (sum == null) {
        return sums.size() < MAX_GROUPS
            ? sums.computeIfAbsent(requireNonNull(group).clone(), unused -> new double[1])
            : others;
      }
      return sum;
    }

    public BatchPreview finish() {
      Map<String, Double> revenue = new HashMap<>();
      sums.forEach((group, sum) -> revenue.put(group.toString(), sum[0]));
      if (others[0] != 0) {
        revenue.put(OTHERS, others[0]);
      }
      List<List<String>> orders =
          LongStream.range(Math.max(0, rows - ORDERS_SHOWN), rows)
              .mapToObj(row -> columns.textOf(last[(int) (row % ORDERS_SHOWN)]))
              .toList();
      return new BatchPreview(revenue, orders);
    }
  }
}
