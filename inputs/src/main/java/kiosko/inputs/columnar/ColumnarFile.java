package kiosko.inputs.columnar;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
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
  private final ExternalTable table;

  public ColumnarFile(Path path) {
    this.path = path;
    try {
      this.table =
          isDelta(path) ? new DeltaRows(path) : new ParquetRows(path, ParquetFolder.list(path));
    } catch (IOException | RuntimeException e) {
      throw unreadable(e);
    }
  }

  private static boolean isDelta(Path path) {
    return Files.isDirectory(path.resolve("_delta_log"));
  }

  /** The size of any dimension. For a Delta table, only its current files count. */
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
    return table.locate(number);
  }

  /** A column that no type can hold, such as a list, is left out. */
  @Override
  public List<Field> columns() {
    return table.schema().stream()
        .filter(column -> column.type() != null)
        .map(column -> Field.optional(column.name(), requireNonNull(column.type())))
        .toList();
  }

  @Override
  public Stream<Line> read(List<Field> fields) {
    List<String> selected = fields.stream().map(this::select).toList();
    Stream<@Nullable Object[]> values = reading(() -> table.rows(selected));
    Iterator<@Nullable Object[]> rest = values.iterator();
    AtomicLong number = new AtomicLong();
    return InputFiles.streamUntilNull(
            () -> reading(rest::hasNext) ? new Line(number.incrementAndGet(), rest.next()) : null)
        .onClose(values::close);
  }

  private String select(Field field) {
    List<ExternalColumn> schema = table.schema();
    List<String> names = schema.stream().map(ExternalColumn::name).toList();
    Function<String, RefusedException> refusal =
        problem -> new RefusedException("Cannot load %s: it has %s", name(), problem);
    ExternalColumn column = schema.get(ColumnNames.find(field, names, refusal));
    if (column.unreadableAs() != null) {
      throw new RefusedException(
          "Cannot load %s: its column %s is %s. A field holds one text, number, boolean or time: leave the column out, or store it as one of those.",
          name(), column.name(), column.unreadableAs());
    }
    return column.name();
  }

  private <T> T reading(Supplier<T> action) {
    try {
      return action.get();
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
    String advice =
        reason.contains("unsupported Delta data type")
            ? " Write the table again with that column cast to string, or without it."
            : "";
    return new RefusedException(failure, "Cannot read %s: %s.%s", path, reason, advice);
  }
}
