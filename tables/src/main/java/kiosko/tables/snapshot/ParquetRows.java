package kiosko.tables.snapshot;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.tables.delta.ForeignRows;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.spark.Catalyst;
import kiosko.tables.spark.SparkTypes;
import kiosko.tables.storage.OutFolder;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** Reads someone else's Parquet files in this process, so that no executor needs to see them. */
public final class ParquetRows implements ForeignRows {
  private final Dataset<Row> rows;

  /**
   * {@code paths} are {@code root} itself, or files below it. Folders named {@code key=value} give
   * columns.
   */
  public ParquetRows(SparkSession spark, Path root, List<Path> paths) throws IOException {
    String[] patterns =
        paths.stream().map(path -> TableFiles.literal("file:" + path)).toArray(String[]::new);
    Function<StructType, Dataset<Row>> read =
        columns ->
            spark
                .read()
                .schema(columns)
                .options(
                    Files.isDirectory(root)
                        ? Map.of("basePath", "file:" + root)
                        : Map.<String, String>of())
                .parquet(patterns);
    // Given no columns, Spark would have an executor read them from the first file.
    String first =
        Stream.of(read.apply(new StructType().add("any", DataTypes.IntegerType)).inputFiles())
            .min(Comparator.naturalOrder())
            .orElseThrow(() -> new FileNotFoundException("it holds no Parquet file"));
    try (ParquetFileReader file =
        ParquetFileReader.open(
            HadoopInputFile.fromPath(
                new org.apache.hadoop.fs.Path(URI.create(first)),
                OutFolder.local(root).hadoop()))) {
      this.rows = read.apply(Catalyst.columnsOf(spark, file.getFileMetaData().getSchema()));
    }
  }

  @Override
  public StructType columns() {
    return rows.schema();
  }

  @Override
  public void readWhile(List<String> names, Predicate<@Nullable Object[]> more) throws IOException {
    Dataset<Row> selected = rows.select(SparkTypes.columns(names));
    Function<UnsafeRow, Row> external = Catalyst.toExternal(selected);
    Catalyst.readHere(
        selected,
        row -> more.test(CollectionConverters.asJava(external.apply(row).toSeq()).toArray()));
  }
}
