package kiosko.tables.delta;

import static kiosko.core.failure.Setting.OUT;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.spark.row.InternalRows;
import kiosko.tables.storage.OutFolder;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** A fixed set of a table's files, which later commits do not change. */
public record TableFiles(OutFolder out, Path table, List<DataFile> files) {
  public static TableFiles of(DeltaTable table) {
    return new TableFiles(table.out(), table.location(), table.files());
  }

  public TableFiles only(List<DataFile> some) {
    return new TableFiles(out, table, some);
  }

  public TableFiles only(Predicate<DataFile> wanted) {
    return only(files.stream().filter(wanted).toList());
  }

  public long rows() {
    return DataFile.rowsIn(files);
  }

  public Path pathOf(DataFile file) {
    return new Path(table, new Path(URI.create(file.path())));
  }

  /** Refuses if the folder lacks a file that the log names. */
  public void requirePresent() throws IOException {
    Set<Path> present = Set.copyOf(inFolder());
    for (DataFile file : files) {
      if (!present.contains(pathOf(file))) {
        throw DamagedFile.gone(this, file).refusal();
      }
    }
  }

  /** Refuses files that the executors of a cluster have written to disks of their own. */
  public void requireVisible() {
    if (!files.stream().map(this::pathOf).allMatch(out.storage()::isVisible)) {
      throw new RefusedException(
          "The driver cannot see a file that a task wrote to %s. On a cluster, %s must be s3a://, or a folder that every machine shares. The batch was not committed.",
          out, OUT);
    }
  }

  /** Everything in the table's folder, whether its log names it or not. */
  public List<Path> inFolder() throws IOException {
    return out.storage().list(table, "").map(FileStatus::getPath).toList();
  }

  /** The files that are gone, or whose size or footer is not what the log says. */
  public List<DamagedFile> damaged() {
    return files.parallelStream().flatMap(file -> DamagedFile.find(this, file).stream()).toList();
  }

  /** About what the file's rows take once they are read. */
  public long uncompressedBytes(DataFile file) throws IOException {
    return DamagedFile.rowGroups(this, out.storage().status(pathOf(file))).stream()
        .mapToLong(BlockMetaData::getTotalByteSize)
        .sum();
  }

  /** The file whose damaged page made a read fail, if that is why it failed. */
  public Optional<DamagedFile> damageBehind(Throwable failure) {
    if (Causes.find(failure, ParquetDecodingException.class).isEmpty()) {
      return Optional.empty();
    }
    String trace = Throwables.getStackTraceAsString(failure);
    return files.stream()
        .filter(file -> trace.contains(pathOf(file).getName()))
        .findFirst()
        .map(file -> DamagedFile.unreadable(this, file, failure));
  }

  public void refuseIfDamageCaused(Throwable failure) {
    Optional<DamagedFile> damage = damageBehind(failure);
    if (damage.isPresent()) {
      throw damage.get().refusal();
    }
  }

  /**
   * Refuses a damaged file, so that its rows never reach a total or a new file. A column that was
   * added after a file was written is null in it.
   */
  public Dataset<Row> read(SparkSession spark, StructType columns) {
    requireUndamaged();
    return readAsFound(spark, columns);
  }

  public void requireUndamaged() {
    List<DamagedFile> damaged = damaged();
    if (!damaged.isEmpty()) {
      throw damaged.get(0).refusal();
    }
  }

  /** For the audit, which says how a replaced file's rows differ. A damaged page still fails. */
  public Dataset<Row> readAsFound(SparkSession spark, StructType columns) {
    if (files.isEmpty()) {
      return spark.createDataFrame(List.of(), columns.asNullable());
    }
    // A vector of 4,096 raw records may take gigabytes.
    boolean hasRawRecords =
        Stream.of(columns.fields())
            .anyMatch(column -> column.dataType().equals(DataTypes.BinaryType));
    return (hasRawRecords ? InternalRows.readingRowByRow(spark) : spark)
        .read()
        .options(out.storage().hadoopSettings())
        .option(ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED, true)
        .schema(columns)
        .parquet(
            files.stream().map(file -> literal(pathOf(file).toString())).toArray(String[]::new));
  }

  /**
   * Escapes a path, since Spark reads it as a glob. Its option to turn that off reads such files
   * once for each path.
   */
  public static String literal(String path) {
    return path.replaceAll("[\\\\\\[\\]{}*?]", "\\\\$0");
  }
}
