package kiosko.spark.column;

import com.google.common.collect.AbstractIterator;
import java.net.URI;
import java.util.Arrays;
import java.util.Iterator;
import kiosko.spark.row.InternalRows;
import org.apache.hadoop.fs.Path;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Reads files as the vectors that Spark's Parquet reader fills, with no row made of them. */
public final class ColumnarScans {
  private ColumnarScans() {}

  /**
   * Takes all columns of some files, perhaps with a filter. That only lets the reader skip pages,
   * so other rows may be among those that it gives. Each batch is overwritten by the next.
   */
  public static JavaRDD<ColumnarBatch> of(Dataset<Row> table) {
    SparkPlan scan = table.queryExecution().executedPlan().collectLeaves().head();
    StructType columns = table.schema();
    if (scan.supportsColumnar()
        && Arrays.equals(scan.schema().fieldNames(), columns.fieldNames())) {
      return scan.executeColumnar().toJavaRDD();
    }
    // Spark reads more than a hundred columns only as rows.
    return InternalRows.of(table).mapPartitions(rows -> inBatches(rows, columns));
  }

  /** The name of the file that the calling task has its latest batch from. */
  public static String currentFileName() {
    String path = InputFileBlockHolder.getInputFilePath().toString();
    return new Path(URI.create(path)).getName();
  }

  private static Iterator<ColumnarBatch> inBatches(Iterator<UnsafeRow> rows, StructType columns) {
    ColumnBatch batch = new ColumnBatch(columns);
    return new AbstractIterator<>() {
      @Override
      protected @Nullable ColumnarBatch computeNext() {
        return batch.refill(rows) ? batch.forSpark() : endOfData();
      }
    };
  }
}
