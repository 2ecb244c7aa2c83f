package kiosko.tables.delta;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.List;
import java.util.Set;
import kiosko.tables.storage.OutFolder;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Some of a table's files, fixed whatever is committed later. */
public record TableFiles(OutFolder out, Path table, List<DataFile> files) {
  public static TableFiles of(DeltaTable table) {
    return new TableFiles(table.out(), table.location(), table.files());
  }

  public TableFiles only(List<DataFile> some) {
    return new TableFiles(out, table, some);
  }

  public long rows() {
    return DataFile.rowsIn(files);
  }

  public Path pathOf(DataFile file) {
    return new Path(table, new Path(URI.create(file.path())));
  }

  /** The files that the log names and the folder lacks. */
  public List<DataFile> missing() {
    Set<Path> present = list().stream().map(FileStatus::getPath).collect(toSet());
    return files.stream().filter(file -> !present.contains(pathOf(file))).toList();
  }

  /** All that lies in the table's folder, named by its log or not. */
  public List<FileStatus> list() {
    try {
      return List.of(out.files().listStatus(table));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A column that was added after a file was written is null in it. */
  public Dataset<Row> read(SparkSession spark, StructType columns) {
    if (files.isEmpty()) {
      return spark.createDataFrame(List.of(), columns.asNullable());
    }
    return spark
        .read()
        .options(out.settings())
        .schema(columns)
        .parquet(
            files.stream().map(file -> literal(pathOf(file).toString())).toArray(String[]::new));
  }

  /**
   * Spark takes a path for a pattern; its option against that reads such files once for each path.
   */
  public static String literal(String path) {
    return path.replaceAll("[\\\\\\[\\]{}*?]", "\\\\$0");
  }
}
