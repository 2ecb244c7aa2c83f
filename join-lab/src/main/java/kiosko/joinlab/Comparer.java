package kiosko.joinlab;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.job.source.SourceSettings.DEFAULT_BATCH_RECORDS;
import static org.apache.spark.sql.functions.col;

import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.failure.Setting;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import kiosko.job.source.BatchSize;
import kiosko.job.source.KafkaSource;
import kiosko.job.source.decode.TaskChunk;
import kiosko.joinlab.Comparison.Totals;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.spark.plan.PhysicalPlans;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.row.OrderRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.report.ReportColumns;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** Runs one revenue query by broadcast and by shuffle, as a batch or as a stream from a topic. */
public final class Comparer {
  private static final long WARM_UP_ORDERS = 200_000;

  /** A topic to stream, up to the offsets that it has now. */
  public record Source(KafkaConnection kafka, TopicState topic) {
    public static Source of(KafkaConnection kafka, String name) {
      try (TopicAdmin admin = new TopicAdmin(kafka)) {
        TopicState topic = admin.require(name);
        if (topic.earliest().reaches(topic.stable())) {
          throw new RefusedException("Topic %s has no records to compare on.", name);
        }
        return new Source(kafka, topic);
      }
    }
  }

  private record Strategy(String name, JoinHint hint, int shufflePartitions) {}

  private final JoinLab lab;
  private final @Nullable Source source;
  private final ReportColumns columns;

  private Comparer(JoinLab lab, @Nullable Source source) {
    this.lab = lab;
    this.source = source;
    this.columns = ReportColumns.placeAndDay(lab.snapshot);
  }

  /** The sort-merge join runs once for each number of shuffle partitions. */
  public static Comparison compare(
      JoinLab lab,
      @Nullable Source source,
      List<Integer> shufflePartitions,
      Consumer<String> progress) {
    int last = shufflePartitions.get(shufflePartitions.size() - 1);
    List<Strategy> strategies =
        new ArrayList<>(List.of(new Strategy("broadcast", JoinHint.BROADCAST, last)));
    shufflePartitions.forEach(
        partitions -> strategies.add(new Strategy("sort-merge", JoinHint.MERGE, partitions)));
    strategies.add(new Strategy("shuffled hash", JoinHint.SHUFFLE_HASH, last));
    Comparer comparer = new Comparer(lab, source);
    progress.accept("Warming up, so that no strategy pays for the JVM's start.");
    lab.spark.conf().set("spark.sql.shuffle.partitions", 2);
    for (JoinHint hint : List.of(JoinHint.BROADCAST, JoinHint.MERGE, JoinHint.SHUFFLE_HASH)) {
      comparer.batch(Math.min(WARM_UP_ORDERS, lab.rowCount()), hint, new HashMap<>());
    }
    List<Comparison.Run> runs = new ArrayList<>();
    for (Strategy strategy : strategies) {
      String partitions = counted(strategy.shufflePartitions(), "shuffle partition");
      progress.accept(format("Joining by %s, with %s.", strategy.name(), partitions));
      runs.add(comparer.run(strategy));
    }
    return Comparison.of(source != null, runs, comparer.columns.by());
  }

  private Comparison.Run run(Strategy strategy) {
    lab.spark.conf().set("spark.sql.shuffle.partitions", strategy.shufflePartitions());
    Map<List<@Nullable Object>, Totals> result = new HashMap<>();
    AtomicReference<PlanNode> plan = new AtomicReference<>();
    JoinHint hint = strategy.hint();
    WorkMetrics work =
        lab.measure(
            source == null
                ? () -> plan.set(batch(lab.rowCount(), hint, result))
                : () -> plan.set(stream(source, hint, result)));
    PlanNode executed = lab.named(requireNonNull(plan.get()));
    if (!executed.all(PlanNode.Kind.JOIN).stream()
        .allMatch(join -> join.operator().equals(hint.operator()))) {
      throw new RunFailedException(
          "Spark did not follow the hint %s, so there is nothing to compare; check %s.",
          hint, Setting.CONF);
    }
    return new Comparison.Run(
        strategy.name(), strategy.shufflePartitions(), executed, work, result);
  }

  private Dataset<Row> joined(Dataset<Row> orders, JoinHint hint) {
    Dataset<Row> rows = orders;
    for (DimensionTable dimension : lab.dimensions) {
      String type = dimension.isOuter() ? "left_outer" : "inner";
      rows = rows.join(dimension.rows().hint(hint.name()), dimension.join().condition(), type);
      rows = dimension.matched(rows);
    }
    return rows;
  }

  private PlanNode stream(Source from, JoinHint hint, Map<List<@Nullable Object>, Totals> result) {
    TopicState topic = from.topic();
    Pipeline pipeline = lab.snapshot.pipeline();
    SchemaRegistry registry =
        SchemaRegistry.of(pipeline, topic.name(), from.kafka().clientProperties()).orElse(null);
    // Records that arrive during one run must not make it differ from the one before.
    Column ends = functions.lit(Longs.toArray(topic.stable().byPartition().values()));
    BatchSize size =
        new BatchSize(DEFAULT_BATCH_RECORDS, lab.spark.sparkContext()::defaultParallelism);
    Dataset<Row> orders =
        KafkaSource.read(
                lab.spark,
                from.kafka(),
                topic,
                topic.earliest(),
                size,
                new TaskChunk(pipeline, registry),
                JoinLab.TIME)
            .where(
                col(Columns.OFFSET)
                    .lt(functions.get(ends, col(Columns.PARTITION)))
                    .and(OrderRows.hasValues(pipeline, false)));
    Dataset<Row> joined = joined(orders, hint);
    return JoinLab.stream(
        // A column that the query does not use would otherwise be shuffled too.
        lab.revenueInputs(joined, columns),
        (batch, id) -> merge(result, JoinLab.sum(batch, columns)),
        format("The stream from %s failed", topic.name()));
  }

  @CanIgnoreReturnValue
  private PlanNode batch(long orders, JoinHint hint, Map<List<@Nullable Object>, Totals> result) {
    Dataset<Row> joined = joined(lab.orders(orders), hint);
    Dataset<Row> sums = JoinLab.sum(lab.revenueInputs(joined, columns), columns);
    merge(result, sums);
    return PhysicalPlans.of(sums);
  }

  private static void merge(Map<List<@Nullable Object>, Totals> result, Dataset<Row> sums) {
    for (Row row : sums.collectAsList()) {
      int keys = row.size() - 2;
      BigDecimal revenue = new BigDecimal(Objects.toString(row.get(keys + 1), "0"));
      result.merge(
          Arrays.asList(IntStream.range(0, keys).mapToObj(row::get).toArray()),
          new Totals(row.getLong(keys), revenue),
          Totals::plus);
    }
  }
}
