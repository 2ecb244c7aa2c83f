package kiosko.joinlab;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.text.Names;
import kiosko.job.enrich.Enrichment;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import kiosko.spark.plan.PhysicalPlans;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.plan.PlanNode.Kind;
import kiosko.spark.row.Catalyst;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.report.Report;
import kiosko.tables.report.ReportColumns;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RuntimeConfig;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.DataTypes;

/**
 * Predicts how Spark will join a pipeline's dimensions, then runs the join and reads what it did.
 */
public final class Explainer {
  private static final double MAX_PAIRS = 2e10;

  private final JoinLab lab;
  private final JoinSetup setup;
  private final List<DimensionTable> order;

  private Explainer(JoinLab lab, JoinSetup setup) {
    this.lab = lab;
    this.setup = setup;
    this.order = inOrder(lab.dimensions(), setup.order());
  }

  public static Explanation explain(JoinLab lab, JoinSetup setup) {
    return new Explainer(lab, setup).run();
  }

  private Explanation run() {
    RuntimeConfig conf = lab.spark().conf();
    conf.set("spark.sql.adaptive.enabled", false);
    List<Explanation.Size> sizes = lab.dimensions().stream().map(this::measure).toList();
    conf.set("spark.sql.autoBroadcastJoinThreshold", setup.threshold());
    conf.set("spark.sql.shuffle.partitions", setup.shufflePartitions());
    PlanNode streaming = streamingPlan();
    conf.set("spark.sql.adaptive.enabled", setup.adaptive());

    Dataset<Row> query = query();
    List<Long> estimates = Catalyst.smallerSideOfEachJoin(query);
    PlanNode planned = lab.named(PhysicalPlans.of(query));
    requireFeasible(planned);
    WorkMetrics work =
        WorkMeter.measure(
            lab.spark(),
            () ->
                setup.groupBy().isEmpty()
                    ? Catalyst.internalRows(query).count()
                    : query.collectAsList().size());
    PlanNode executed = lab.named(PhysicalPlans.of(query));
    List<PlanNode> ran = executed.all(Kind.JOIN);
    if (estimates.size() != order.size() || ran.size() != order.size()) {
      throw new RefusedException(
          "Spark left a join out, because no row can come of it. Check --where, and that the orders match the dimensions.");
    }
    List<Explanation.Join> joins =
        IntStream.range(0, order.size())
            .mapToObj(
                i ->
                    join(order.get(i), estimates.get(i), planned.all(Kind.JOIN).get(i), ran.get(i)))
            .toList();
    return new Explanation(
        setup,
        sizes,
        joins,
        planned,
        executed,
        work,
        lab.orderCount(),
        ran.get(ran.size() - 1).metric("numOutputRows"),
        streaming);
  }

  private Explanation.Join join(
      DimensionTable dimension, long estimate, PlanNode planned, PlanNode ran) {
    Prediction hinted =
        setup.hint() == null
            ? null
            : Prediction.of(setup, setup.hint(), estimate, dimension.isOptional());
    return new Explanation.Join(
        dimension.name(),
        Prediction.of(setup, null, estimate, dimension.isOptional()),
        hinted,
        planned.label(),
        ran.label());
  }

  private Dataset<Row> query() {
    Dataset<Row> rows = lab.orders(lab.orderCount());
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
                ? table.join(rows, condition, dimension.isOptional() ? "right_outer" : "inner")
                : rows.join(table, condition, dimension.isOptional() ? "left_outer" : "inner");
      }
      rows = setup.where() == null ? rows : rows.where(setup.where());
    } catch (Exception e) {
      // Scala throws Spark's checked AnalysisException without declaring it.
      throw new RefusedException(
          e, "Cannot plan that query; check --join-order and --where: %s.", Causes.reason(e));
    }
    if (setup.groupBy().isEmpty()) {
      return rows;
    }
    ReportColumns columns =
        new ReportColumns(lab.snapshot(), new Report.Request(setup.groupBy(), null, null));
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
    if (triesEveryPair && (double) rows * lab.orderCount() > MAX_PAIRS) {
      throw new RefusedException(
          "That join would try each of %,d orders against each of %,d rows. Use --orders %d or fewer.",
          lab.orderCount(), rows, (long) (MAX_PAIRS / rows));
    }
  }

  private Explanation.Size measure(DimensionTable table) {
    PhysicalPlans.BroadcastSize size =
        PhysicalPlans.broadcastOf(
            lab.orders(0).join(functions.broadcast(table.rows()), anyKeyOf(table), "left_outer"));
    return new Explanation.Size(
        table.name(),
        table.dimension().rows().size(),
        table.bytesOnDisk(),
        Catalyst.estimatedBytes(table.rows()),
        size.sent(),
        size.inMemory());
  }

  /**
   * A chained dimension's keys are not among the order's fields, so each key is matched with any
   * value of its type.
   */
  private Column anyKeyOf(DimensionTable table) {
    Column anything =
        functions
            .xxhash64(SparkTypes.column(lab.snapshot().pipeline().id().get(0)))
            .cast(DataTypes.StringType);
    List<Field> keys = table.dimension().keys();
    return IntStream.range(0, keys.size())
        .mapToObj(
            i ->
                anything
                    .cast(SparkTypes.of(keys.get(i).type()))
                    .equalTo(table.join().dimensionKey(i)))
        .reduce(Column::and)
        .orElseThrow();
  }

  /**
   * The job's own query, started on a source that needs no broker and stopped once it is planned.
   */
  private PlanNode streamingPlan() {
    Pipeline pipeline = lab.snapshot().pipeline();
    Column nothing = lit(null).cast(DataTypes.BinaryType);
    Dataset<Row> records =
        lab.spark()
            .readStream()
            .format("rate-micro-batch")
            .option("rowsPerBatch", 1)
            .load()
            .select(
                nothing.as("key"),
                col("value").cast(DataTypes.StringType).cast(DataTypes.BinaryType).as("value"),
                lit(0).as("partition"),
                col("value").as("offset"));
    try {
      StreamingQuery query =
          Enrichment.of(
                  records,
                  lab.snapshot(),
                  SchemaRegistry.of(pipeline, pipeline.topic(), Map.of()).orElse(null))
              .writeStream()
              .trigger(Trigger.AvailableNow())
              .foreachBatch((VoidFunction2<Dataset<Row>, Long>) (batch, id) -> {})
              .start();
      query.awaitTermination();
      return lab.named(PhysicalPlans.of(query));
    } catch (StreamingQueryException | TimeoutException e) {
      throw new RunFailedException(e, "Cannot plan the streaming job: %s.", Causes.reason(e));
    }
  }

  private static List<DimensionTable> inOrder(List<DimensionTable> dimensions, List<String> names) {
    List<String> known =
        dimensions.stream().map(table -> table.name().replaceAll("\\..*", "")).toList();
    Stream<Integer> first =
        names.stream()
            .map(name -> name.replaceAll("\\..*", ""))
            .map(
                name -> {
                  if (!known.contains(name)) {
                    throw new RefusedException(
                        "--join-order names %s, which is not a dimension. %s",
                        name, Names.suggest(name, known));
                  }
                  return known.indexOf(name);
                });
    return Stream.concat(first, IntStream.range(0, known.size()).boxed())
        .distinct()
        .map(dimensions::get)
        .toList();
  }
}
