package kiosko.inputs.columnar;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Streams;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.inputs.file.ColumnNames;
import kiosko.inputs.file.InputFiles;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** A dimension in Parquet, as a file or a folder of them, or in a Delta table. */
public final class ColumnarFile implements RowFile {
  private final Path path;
  private final ExternalTable rows;

  public ColumnarFile(Path path) {
    this.path = path;
    try {
      this.rows =
          isDelta(path) ? new DeltaRows(path) : new ParquetRows(path, ParquetFolder.list(path));
    } catch (IOException | RuntimeException e) {
      throw unreadable(e);
    }
  }

  private static boolean isDelta(Path path) {
    return Files.isDirectory(path.resolve("_delta_log"));
  }

  /**
   * The size of a dimension of any kind; of a Delta table, without the files that it has dropped.
   */
  public static long bytesOnDisk(Path path) {
    return isDelta(path) ? new DeltaRows(path).liveBytes() : InputFiles.dataBytes(path);
  }

  @Override
  public String name() {
    return String.valueOf(path.getFileName());
  }

  @Override
  public String rowNoun() {
    return "row";
  }

  @Override
  public String locate(long number) {
    return rows.locate(number);
  }

  /** A column that no type can hold, such as a list, is left out. */
  @Override
  public List<Field> columns() {
    return rows.fields();
  }

  @Override
  public Stream<Line> read(List<Field> fields) {
    List<String> selected = fields.stream().map(this::select).toList();
    Stream<@Nullable Object[]> values = reading(() -> rows.rows(selected));
    Iterator<@Nullable Object[]> rest = values.iterator();
    return Streams.stream(
            new AbstractIterator<Line>() {
              private long number;

              @Override
              protected @Nullable Line computeNext() {
                return reading(rest::hasNext) ? new Line(++number, rest.next()) : endOfData();
              }
            })
        .onClose(values::close);
  }

  private String select(Field field) {
    List<ExternalColumn> schema = rows.schema();
    ExternalColumn column =
        schema.get(
            ColumnNames.find(
                field,
                schema.stream().map(ExternalColumn::name).toList(),
                problem -> new RefusedException("Cannot load %s: it has %s", name(), problem)));
    if (column.unreadableAs() != null) {
      throw new RefusedException(
          "Cannot load %s: its column %s is %s. A field holds one text, number, boolean or time: leave the column out, or store it as one of those.",
          name(), column.name(), column.unreadableAs());
    }
    return column.name();
  }

  private <T> T reading(Supplier<T> step) {
    try {
      return step.get();
    } catch (RuntimeException e) {
      throw unreadable(e);
    }
  }

  private RefusedException unreadable(Exception failure) {
    if (failure instanceof RefusedException refusal) {
      return refusal;
    }
    String reason = Causes.reason(failure);
    // Delta Kernel opens no table with such a column, whichever columns are wanted.
    String cure =
        reason.contains("unsupported Delta data type")
            ? " Write the table again with that column cast to string, or without it."
            : "";
    return new RefusedException(failure, "Cannot read %s: %s.%s", path, reason, cure);
  }
}
