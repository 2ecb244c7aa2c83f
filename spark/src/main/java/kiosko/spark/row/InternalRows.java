package kiosko.spark.row;

import java.io.IOException;
import java.util.Iterator;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext$;
import org.apache.spark.TaskContextImpl;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/** Datasets as Spark's internal rows, which costs no conversion, and the hash of their values. */
public final class InternalRows {
  private InternalRows() {}

  /** The rows as Spark's operators make them. Each is overwritten by the next. */
  public static JavaRDD<UnsafeRow> of(Dataset<Row> rows) {
    // foreachBatch wraps the query's own rows in a scan, which would copy each once more.
    JavaRDD<InternalRow> internal =
        (rows.queryExecution().logical() instanceof LogicalRDD scan
                ? scan.rdd()
                : rows.queryExecution().toRdd())
            .toJavaRDD();
    return internal.map(row -> (UnsafeRow) row);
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

  public static Dataset<Row> toDataset(
      SparkSession spark, JavaRDD<InternalRow> rows, StructType columns) {
    return ((org.apache.spark.sql.classic.SparkSession) spark)
        .internalCreateDataFrame(rows.rdd(), columns, false);
  }

  public static long hash(long value, long seed) {
    return XXH64.hashLong(value, seed);
  }

  public static long hash(UTF8String value, long seed) {
    return XXH64.hashUTF8String(value, seed);
  }
}
