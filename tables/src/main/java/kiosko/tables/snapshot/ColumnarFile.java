package kiosko.tables.snapshot;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.schemas.Limits;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.file.InputFiles;
import kiosko.schemas.file.RowFile;
import kiosko.schemas.file.RowFile.Line;
import kiosko.schemas.text.Names;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.tables.delta.DeltaRows;
import kiosko.tables.delta.ForeignRows;
import kiosko.tables.spark.SparkTypes;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.TimestampNTZType;
import org.jspecify.annotations.Nullable;

/** A dimension in Parquet, as a file or a folder of them, or in a Delta table. */
public final class ColumnarFile implements RowFile {
  private final Path path;
  private final ForeignRows rows;

  public ColumnarFile(SparkSession spark, Path path) {
    this.path = path;
    try {
      Path real = path.toRealPath();
      this.rows =
          Files.isDirectory(real.resolve("_delta_log"))
              ? new DeltaRows(path)
              : new ParquetRows(spark, real, List.of(real));
    } catch (Exception e) {
      throw unreadable(path, e);
    }
  }

  /**
   * The size of a dimension of any kind; of a Delta table, without the files that it has dropped.
   */
  public static long bytesOnDisk(Path path) {
    return Files.isDirectory(path.resolve("_delta_log"))
        ? new DeltaRows(path).liveBytes()
        : InputFiles.dataBytes(path);
  }

  @Override
  public String name() {
    return String.valueOf(path.getFileName());
  }

  @Override
  public String rowNoun() {
    return "row";
  }

  /** A column that no type can hold, such as an array, is left out. */
  @Override
  public List<Field> columns() {
    return Stream.of(rows.columns().fields())
        .flatMap(
            column ->
                typeOf(column.dataType()).map(type -> Field.optional(column.name(), type)).stream())
        .toList();
  }

  private static Optional<ValueType> typeOf(DataType type) {
    return SparkTypes.valueType(type instanceof TimestampNTZType ? DataTypes.TimestampType : type);
  }

  @Override
  public Stream<Line> read(List<Field> fields) {
    List<String> selected = fields.stream().map(this::select).toList();
    try {
      List<@Nullable Object[]> all = new ArrayList<>();
      rows.readWhile(selected, row -> all.add(row) && all.size() <= Limits.DIMENSION_ROWS);
      return IntStream.range(0, all.size()).mapToObj(i -> new Line(i + 1L, all.get(i)));
    } catch (Exception e) {
      throw unreadable(path, e);
    }
  }

  private String select(Field field) {
    return columns().stream()
        .filter(column -> column.name().equals(field.flatName()))
        .map(column -> column.from().get(0))
        .findFirst()
        .orElseThrow(
            () ->
                new RefusedException(
                    "Cannot load %s: it has no column %s of single values. %s",
                    name(),
                    field.flatName(),
                    Names.suggest(field.flatName(), Field.names(columns()))));
  }

  private static RefusedException unreadable(Path path, Exception failure) {
    return new RefusedException(failure, "Cannot read %s: %s.", path, Causes.reason(failure));
  }
}
