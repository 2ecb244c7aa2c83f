package kiosko.spark.column;

import java.io.Closeable;
import java.io.IOException;
import kiosko.spark.tree.Expressions;
import org.apache.commons.io.function.IOConsumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.spark.paths.SparkPath;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Function1;

/**
 * Reads Parquet files with Spark's vectorized reader, on the calling thread. Planning a query for a
 * small file would cost more than reading it.
 */
public final class ParquetBatches {
  private final Function1<PartitionedFile, scala.collection.Iterator<InternalRow>> reader;

  /** A column that a file lacks is null in it. */
  public ParquetBatches(SparkSession spark, StructType columns, Configuration hadoop) {
    SparkSession session = ((org.apache.spark.sql.classic.SparkSession) spark).cloneSession();
    session.conf().set("spark.sql.parquet.enableVectorizedReader", true);
    Configuration settings = new Configuration(hadoop);
    settings.setBoolean(ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED, true);
    this.reader =
        new ParquetFileFormat()
            .buildReaderWithPartitionValues(
                session,
                columns.asNullable(),
                new StructType(),
                columns.asNullable(),
                Expressions.seq(),
                new scala.collection.immutable.Map.Map1<>(
                    FileFormat.OPTION_RETURNING_BATCH(), "true"),
                settings);
  }

  /** Each batch is overwritten by the next. */
  public void read(Path file, long length, IOConsumer<ColumnarBatch> action) throws IOException {
    // Spark passes batches off as rows.
    scala.collection.Iterator<?> batches =
        reader.apply(
            new PartitionedFile(
                InternalRow.empty(),
                SparkPath.fromPath(file),
                0,
                length,
                new String[0],
                0,
                length,
                scala.collection.immutable.Map$.MODULE$.empty()));
    try (Closeable open = (Closeable) batches) {
      while (batches.hasNext()) {
        action.accept((ColumnarBatch) batches.next());
      }
    }
  }
}
