package kiosko.inputs.typing;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/** A file's rows in the fields' types. A value that does not fit is refused with its line. */
public final class TypedRows {
  private final Supplier<Stream<Line>> source;
  private final List<ColumnParser> columns;

  /**
   * Reads as much of the file as it takes to detect the formats of its numbers and dates.
   *
   * @param prepare sees each row first, as the file holds it
   */
  public TypedRows(
      RowFile file,
      List<Conversion> conversions,
      UnaryOperator<Line> prepare,
      CsvSettings settings,
      long rowsToDetect) {
    List<Field> fields = conversions.stream().map(Conversion::field).toList();
    this.source = () -> file.read(fields).map(prepare);
    this.columns =
        conversions.stream().map(each -> new ColumnParser(file, each, settings)).toList();
    try (Stream<Line> lines = source.get()) {
      lines
          .limit(rowsToDetect)
          .takeWhile(line -> columns.stream().anyMatch(ColumnParser::isUndecided))
          .forEach(this::observe);
    }
    // One program wrote the file, so an undecided column has the decimal mark of the others.
    Set<Integer> marks =
        columns.stream().flatMap(column -> column.provenDecimalMark().stream()).collect(toSet());
    columns.forEach(
        column -> column.decide(marks.size() == 1 ? marks.stream().findFirst() : Optional.empty()));
  }

  /** The stream must be closed. */
  public Stream<Line> stream() {
    return source.get().map(this::typed);
  }

  /** Whether the two, of one file and its fields, have detected the same formats. */
  public boolean readsLike(TypedRows other) {
    return Lists.transform(columns, ColumnParser::chosen)
        .equals(Lists.transform(other.columns, ColumnParser::chosen));
  }

  private void observe(Line line) {
    for (int i = 0; i < columns.size(); i++) {
      columns.get(i).observe(line.number(), line.values()[i]);
    }
  }

  /** One of the rows that the file gives for these fields. */
  public Line typed(Line line) {
    @Nullable Object[] values = new Object[columns.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = columns.get(i).read(line.number(), line.values()[i]);
    }
    return new Line(line.number(), values);
  }
}
