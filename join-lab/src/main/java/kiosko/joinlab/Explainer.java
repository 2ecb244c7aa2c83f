package kiosko.joinlab;

import static kiosko.core.failure.Setting.JOIN_ORDER;
import static kiosko.core.failure.Setting.ORDERS;
import static kiosko.core.failure.Setting.WHERE;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.when;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.text.Names;
import kiosko.job.enrich.Enrichment;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.value.Field;
import kiosko.spark.expression.SqlErrors;
import kiosko.spark.plan.PhysicalPlans;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.plan.PlanNode.Kind;
import kiosko.spark.plan.SizeEstimates;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.report.Report;
import kiosko.tables.report.ReportColumns;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RuntimeConfig;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Predicts how Spark will join the dimensions, then runs the join and reads what Spark did. */
public final class Explainer {
  private static final double MAX_PAIRS = 2e10;

  private final JoinLab lab;
  private final JoinSetup setup;
  private final List<DimensionTable> order;

  private Explainer(JoinLab lab, JoinSetup setup) {
    this.lab = lab;
    this.setup = setup;
    this.order = inOrder(lab.dimensions, setup.order());
  }

  public static Explanation explain(JoinLab lab, JoinSetup setup) {
    return new Explainer(lab, setup).run();
  }

  private Explanation run() {
    RuntimeConfig conf = lab.spark.conf();
    conf.set("spark.sql.adaptive.enabled", false);
    List<Explanation.Size> sizes = lab.dimensions.stream().map(this::measure).toList();
    conf.set("spark.sql.autoBroadcastJoinThreshold", setup.threshold());
    conf.set("spark.sql.shuffle.partitions", setup.shufflePartitions());
    PlanNode streaming = streamingPlan();
    conf.set("spark.sql.adaptive.enabled", setup.adaptive());

    Dataset<Row> query = query();
    List<Long> estimates = SizeEstimates.smallerSideOfEachJoin(query);
    PlanNode planned = lab.named(PhysicalPlans.of(query));
    requireFeasible(planned);
    Runnable action =
        setup.groupBy().isEmpty() ? () -> InternalRows.of(query).count() : query::collectAsList;
    WorkMetrics work = lab.measure(action);
    PlanNode executed = lab.named(PhysicalPlans.of(query));
    List<PlanNode> ran = executed.all(Kind.JOIN);
    if (estimates.size() != order.size() || ran.size() != order.size()) {
      throw new RefusedException(
          "Spark left a join out, because no row can come of it. Check %s, and that the orders match the dimensions.",
          WHERE);
    }
    List<Explanation.Join> joins = new ArrayList<>();
    for (int i = 0; i < order.size(); i++) {
      joins.add(join(order.get(i), estimates.get(i), planned.all(Kind.JOIN).get(i), ran.get(i)));
    }
    long joinedRows = ran.get(ran.size() - 1).metric("numOutputRows");
    return new Explanation(
        setup, sizes, joins, planned, executed, work, lab.rowCount(), joinedRows, streaming);
  }

  private Explanation.Join join(
      DimensionTable table, long estimate, PlanNode planned, PlanNode ran) {
    JoinHint hint = setup.hint();
    Prediction unaided = Prediction.of(setup, null, estimate, table.isOuter());
    Prediction hinted = hint == null ? null : Prediction.of(setup, hint, estimate, table.isOuter());
    return new Explanation.Join(table.name(), unaided, hinted, planned.label(), ran.label());
  }

  private Dataset<Row> query() {
    Dataset<Row> rows = lab.orders(lab.rowCount());
    JoinHint hint = setup.hint();
    try {
      for (DimensionTable dimension : order) {
        Dataset<Row> table = hint == null ? dimension.rows() : dimension.rows().hint(hint.name());
        Column condition =
            setup.withoutEquality()
                ? dimension.conditionWithoutEquality()
                : dimension.join().condition();
        rows =
            setup.dimensionOnTheLeft()
                ? table.join(rows, condition, dimension.isOuter() ? "right_outer" : "inner")
                : rows.join(table, condition, dimension.isOuter() ? "left_outer" : "inner");
        rows = dimension.matched(rows);
      }
      rows = setup.where() == null ? rows : rows.where(SqlErrors.requireShallow(setup.where()));
    } catch (Exception e) {
      // Scala throws Spark's checked AnalysisException without declaring it.
      throw new RefusedException(
          e, "Cannot plan that query; check %s and %s: %s.", JOIN_ORDER, WHERE, Causes.reason(e));
    }
    if (setup.groupBy().isEmpty()) {
      return rows;
    }
    ReportColumns columns = new ReportColumns(lab.snapshot, Report.Request.by(setup.groupBy()));
    Dataset<Row> sorted =
        JoinLab.sum(lab.revenueInputs(rows, columns), columns).orderBy(col(JoinLab.REVENUE).desc());
    Integer top = setup.top();
    return top == null ? sorted : sorted.limit(top);
  }

  private void requireFeasible(PlanNode plan) {
    boolean triesEveryPair =
        plan.all(Kind.JOIN).stream()
            .anyMatch(join -> join.operator().matches("Cartesian.*|.*NestedLoop.*"));
    long rows =
        order.stream().mapToLong(table -> table.dimension().rows().size()).max().orElseThrow();
    if (triesEveryPair && (double) rows * lab.rowCount() > MAX_PAIRS) {
      throw new RefusedException(
          "That join would try each of %,d orders against each of %,d rows. Use %s %d or fewer.",
          lab.rowCount(), rows, ORDERS, (long) (MAX_PAIRS / rows));
    }
  }

  private Explanation.Size measure(DimensionTable table) {
    PhysicalPlans.BroadcastSize size =
        PhysicalPlans.broadcastOf(
            lab.orders(0).join(functions.broadcast(table.rows()), anyKeyOf(table), "left_outer"));
    long rows = table.dimension().rows().size();
    long estimate = SizeEstimates.of(table.rows());
    return new Explanation.Size(
        table.name(), rows, table.bytesOnDisk(), estimate, size.sent(), size.inMemory());
  }

  /** A condition that needs no earlier join, as the keys of a chained dimension would. */
  private Column anyKeyOf(DimensionTable table) {
    Column id = SparkTypes.column(lab.snapshot.pipeline().id().get(0));
    Column anything = functions.xxhash64(id).cast(DataTypes.StringType);
    List<Field> keys = table.dimension().keys();
    IntFunction<Column> anyKey = i -> anything.cast(SparkTypes.of(keys.get(i).type()));
    return IntStream.range(0, keys.size())
        .mapToObj(i -> anyKey.apply(i).equalTo(table.join().dimensionKey(i)))
        .reduce(Column::and)
        .orElseThrow();
  }

  /** The plan of the job's own query, from one batch of a source that needs no broker. */
  private PlanNode streamingPlan() {
    Column[] nulls =
        Stream.of(Chunk.schema(lab.snapshot.pipeline()).fields())
            // Not literals, which would let Spark drop the joins.
            .map(
                column ->
                    when(col("value").lt(0), col("value").cast("string").cast(column.dataType()))
                        .as(column.name()))
            .toArray(Column[]::new);
    Dataset<Row> orders =
        lab.spark
            .readStream()
            .format("rate-micro-batch")
            .option("rowsPerBatch", 1)
            .load()
            .select(nulls);
    Dataset<Row> enriched = new Enrichment(lab.spark, lab.snapshot).applyTo(orders);
    return lab.named(JoinLab.stream(enriched, (batch, id) -> {}, "Cannot plan the streaming job"));
  }

  /** The named dimensions first, and then the rest. */
  private static List<DimensionTable> inOrder(List<DimensionTable> dimensions, List<String> names) {
    List<String> known = dimensions.stream().map(table -> withoutExtension(table.name())).toList();
    List<Integer> positions = new ArrayList<>();
    for (String name : names.stream().map(Explainer::withoutExtension).toList()) {
      if (!known.contains(name)) {
        throw new RefusedException(
            "%s names %s, which is not a dimension. %s",
            JOIN_ORDER, name, Names.suggest(name, known));
      }
      positions.add(known.indexOf(name));
    }
    IntStream.range(0, known.size()).forEach(positions::add);
    return positions.stream().distinct().map(dimensions::get).toList();
  }

  private static String withoutExtension(String name) {
    return name.replaceAll("\\..*", "");
  }
}
