package kiosko.tables.delta;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import kiosko.tables.parquet.RowFileWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** Writes one data file. It is created at the first row, and is durable once finished. */
public final class DataFileWriter implements AutoCloseable {
  private final FileLayout layout;
  private final Path path;
  private @Nullable RowFileWriter parquet;
  private long rows;
  private boolean finished;

  DataFileWriter(FileLayout layout, long sequence) {
    this.layout = layout;
    this.path = new Path(layout.table(), DataFile.newName(sequence));
  }

  /** Takes the row's first values, one for each of the layout's columns. */
  public void write(UnsafeRow row) throws IOException {
    if (parquet == null) {
      Configuration hadoop = layout.out().hadoop();
      parquet =
          new RowFileWriter(
              HadoopOutputFile.fromPath(path, hadoop),
              hadoop,
              layout.columns(),
              layout.distinctColumns());
    }
    parquet.write(row);
    rows++;
  }

  long rows() {
    return rows;
  }

  /** Empty if no row was written. */
  public Optional<DataFile> finish() throws IOException {
    if (parquet == null) {
      return Optional.empty();
    }
    String statistics = FileStatistics.toJson(layout.columns(), parquet.finish());
    layout.out().storage().sync(path);
    finished = true;
    return Optional.of(
        new DataFile(
            path.getName(), layout.out().storage().status(path).getLen(), rows, statistics));
  }

  /** A file that was not finished is deleted. */
  @Override
  public void close() throws IOException {
    if (parquet != null) {
      try {
        parquet.close();
      } finally {
        if (!finished) {
          layout.out().storage().delete(List.of(path));
        }
      }
    }
  }
}
