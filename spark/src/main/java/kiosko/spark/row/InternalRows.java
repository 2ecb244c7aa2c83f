package kiosko.spark.row;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import kiosko.spark.tree.Expressions;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;
import org.apache.spark.TaskContextImpl;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.types.StructType;
import scala.Function2;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag$;
import scala.runtime.BoxedUnit;

/** Datasets as Spark's internal rows, which costs no conversion. */
public final class InternalRows {
  private InternalRows() {}

  /** The rows as Spark's operators make them. Each is overwritten by the next. */
  @SuppressWarnings("unchecked")
  public static JavaRDD<UnsafeRow> of(Dataset<Row> rows) {
    // foreachBatch wraps the query's own rows in a scan, which would copy each once more.
    JavaRDD<InternalRow> internal =
        (rows.queryExecution().logical() instanceof LogicalRDD scan
                ? scan.rdd()
                : rows.queryExecution().toRdd())
            .toJavaRDD();
    return (JavaRDD<UnsafeRow>) (JavaRDD<?>) internal;
  }

  /** One result for the rows of each partition. */
  public interface Task<T> extends Serializable {
    T run(Iterator<UnsafeRow> rows) throws IOException;
  }

  /**
   * As {@code mapPartitions} and {@code collect}. Those read and parse several class files to clean
   * their closures, which takes longer than a small batch does.
   */
  public static <T> List<T> runTasks(Dataset<Row> rows, Task<T> task) {
    return runTasks(rows, task, result -> {});
  }

  /**
   * {@code finished} hears of each result as it comes, on another thread, also if a later task
   * fails.
   */
  public static <T> List<T> runTasks(Dataset<Row> rows, Task<T> task, Consumer<T> finished) {
    RDD<UnsafeRow> rdd = of(rows).rdd();
    SortedMap<Integer, T> results = new ConcurrentSkipListMap<>();
    rdd.context()
        .runJob(
            rdd,
            new TaskFunction<>(task),
            Expressions.seq(IntStream.range(0, rdd.getNumPartitions()).boxed().toArray()),
            (partition, result) -> {
              finished.accept(result);
              results.put((Integer) partition, result);
              return BoxedUnit.UNIT;
            },
            ClassTag$.MODULE$.apply(Object.class));
    return List.copyOf(results.values());
  }

  private record TaskFunction<T>(Task<T> task)
      implements Function2<TaskContext, scala.collection.Iterator<UnsafeRow>, T>, Serializable {
    @Override
    public T apply(TaskContext context, scala.collection.Iterator<UnsafeRow> rows) {
      try {
        return task.run(CollectionConverters.asJava(rows));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** As {@code collectAsList}, whose encoder takes a second to start Scala's reflection. */
  public static List<Row> collect(Dataset<Row> rows) {
    return SQLExecution.withNewExecutionId(
        rows.queryExecution(),
        Option.empty(),
        () -> List.of(rows.queryExecution().executedPlan().executeCollectPublic()));
  }

  /** A copy of the session that reads Parquet a row at a time, and not into vectors. */
  public static SparkSession readingRowByRow(SparkSession spark) {
    SparkSession copy = ((org.apache.spark.sql.classic.SparkSession) spark).cloneSession();
    copy.conf().set("spark.sql.parquet.enableVectorizedReader", false);
    return copy;
  }

  /** Takes rows until it returns false. Each is overwritten by the next. */
  public interface RowSink {
    boolean take(UnsafeRow row) throws IOException;
  }

  /** Runs a scan's tasks one after another on the calling thread, not on an executor. */
  public static void readHere(Dataset<Row> scan, RowSink sink) throws IOException {
    JavaRDD<UnsafeRow> rows = of(scan);
    for (Partition partition : rows.partitions()) {
      TaskContextImpl task = TaskContext$.MODULE$.empty();
      try {
        for (Iterator<UnsafeRow> rest = rows.iterator(partition, task); rest.hasNext(); ) {
          if (!sink.take(rest.next())) {
            return;
          }
        }
      } finally {
        task.markTaskCompleted(Option.empty());
      }
    }
  }

  /** Copies a row of these columns into one array, where it takes a fraction of the memory. */
  public static UnaryOperator<InternalRow> packer(StructType columns) {
    UnsafeProjection projection = UnsafeProjection.create(columns);
    return row -> projection.apply(row).copy();
  }

  public static Dataset<Row> toDataset(
      SparkSession spark, JavaRDD<InternalRow> rows, StructType columns) {
    return ((org.apache.spark.sql.classic.SparkSession) spark)
        .internalCreateDataFrame(rows.rdd(), columns, false);
  }
}
