package kiosko.joinlab;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.when;

import com.google.common.collect.ObjectArrays;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.time.Time;
import kiosko.producer.generate.Catalog;
import kiosko.producer.replay.OrderFile;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.spark.expression.DerivedColumns;
import kiosko.spark.plan.PhysicalPlans;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.OrderRows;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.Shared;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.report.ReportColumns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** A pipeline's dimensions and some orders, as tables for which Spark's planner picks the joins. */
public final class JoinLab {
  static final Time TIME = Time.SYSTEM;
  static final String REVENUE = "summed revenue";

  private static final String FIRST = "first row";
  private static final int PARTITIONS = 12;

  /** Which orders to join: those of {@code file}, or else generated ones. */
  public record Orders(long count, Catalog catalog, @Nullable OrderFile file) {}

  final SparkSession spark;
  final DimensionSnapshot snapshot;
  final List<DimensionTable> dimensions = new ArrayList<>();

  private final Shared<OrderSource> source;
  private final long rowCount;

  public JoinLab(
      PipelineFile file, Orders orders, @Nullable KafkaConnection kafka, SparkSettings settings) {
    this.snapshot = DimensionSnapshot.load(file, kafka);
    this.spark = settings.newSession(file.pipeline().timezone());

    OrderFile from = orders.file();
    List<InternalRow> rows =
        from == null ? null : OrderSource.rowsOf(from, file.pipeline(), orders.count());
    this.rowCount = rows == null ? orders.count() : rows.size();
    this.source =
        new Shared<>(
            spark,
            rows == null
                ? OrderSource.of(snapshot.loaded(), orders.catalog())
                : OrderSource.of(rows));
    for (int position = 0; position < snapshot.loaded().dimensions().size(); position++) {
      dimensions.add(DimensionTable.of(spark, snapshot.loaded(), position, file));
    }
    if (dimensions.isEmpty()) {
      throw new RefusedException(
          "%s has no dimensions, so there is no join to look at.", file.file().getFileName());
    }
  }

  /** How many rows are joined. An order from a file has one for each item. */
  long rowCount() {
    return rowCount;
  }

  /** Like a topic, these have no size estimate. */
  Dataset<Row> orders(long count) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    Shared<OrderSource> shared = source;
    JavaRDD<InternalRow> rows =
        context
            .parallelize(IntStream.range(0, PARTITIONS).boxed().toList(), PARTITIONS)
            .flatMap(
                part ->
                    LongStream.range(count * part / PARTITIONS, count * (part + 1) / PARTITIONS)
                        .mapToObj(shared.value().start())
                        .iterator());
    return InternalRows.toDataset(spark, rows, SparkTypes.struct(snapshot.pipeline().fields()));
  }

  WorkMetrics measure(Runnable work) {
    return WorkMeter.measure(spark, TIME, work);
  }

  /** Streams the rows that are available now, and returns the last batch's plan. */
  static PlanNode stream(
      Dataset<Row> rows, VoidFunction2<Dataset<Row>, Long> sink, String failure) {
    try {
      StreamingQuery query =
          rows.writeStream().trigger(Trigger.AvailableNow()).foreachBatch(sink).start();
      query.awaitTermination();
      return PhysicalPlans.of(query);
    } catch (StreamingQueryException | TimeoutException e) {
      throw new RunFailedException(e, "%s: %s.", failure, Causes.reason(e));
    }
  }

  /** Just the columns that {@link #sum} needs. */
  Dataset<Row> revenueInputs(Dataset<Row> joined, ReportColumns columns) {
    Column isFirst = OrderRows.isFirst(snapshot.pipeline());
    Column revenue =
        columns.isRevenueOfItem() ? columns.revenue() : when(isFirst, columns.revenue());
    Dataset<Row> inputs =
        DerivedColumns.add(joined, snapshot.loaded(), snapshot.derived())
            .select(
                ObjectArrays.concat(
                    columns.keys(),
                    new Column[] {revenue.as(REVENUE), isFirst.as(FIRST)},
                    Column.class));
    // A sum of doubles depends on the order of the rows, which each strategy changes.
    return inputs.schema().apply(REVENUE).dataType().equals(DataTypes.DoubleType)
        ? inputs.withColumn(REVENUE, col(REVENUE).try_cast("decimal(38,6)"))
        : inputs;
  }

  /** Each group's keys, then its orders and its revenue. */
  static Dataset<Row> sum(Dataset<Row> inputs, ReportColumns columns) {
    return inputs
        .groupBy(SparkTypes.columns(columns.by()))
        .agg(functions.count(when(col(FIRST), 1)), functions.sum(REVENUE).as(REVENUE));
  }

  /** The plan, with each scan named after the table that it reads. */
  PlanNode named(PlanNode node) {
    if (node.kind() != PlanNode.Kind.SCAN) {
      List<PlanNode> children = node.children().stream().map(this::named).toList();
      return new PlanNode(node.operator(), node.kind(), node.detail(), node.metrics(), children);
    }
    String table =
        dimensions.stream()
            .filter(each -> each.join().columns().fieldNames()[0].equals(node.detail()))
            .map(DimensionTable::name)
            .findFirst()
            .orElse("orders");
    return new PlanNode("Scan", node.kind(), table, node.metrics(), List.of());
  }
}
