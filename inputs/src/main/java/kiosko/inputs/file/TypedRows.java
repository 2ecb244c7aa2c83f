package kiosko.inputs.file;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.Conversion;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * A file's rows in the types of some fields. A value that does not fit is refused with its line.
 */
public final class TypedRows {
  private final Supplier<Stream<Line>> source;
  private final List<ColumnSpelling> columns;

  /**
   * Reads as much of the file as it takes to learn how its numbers and dates are spelled.
   *
   * @param conversions one for each field
   * @param prepare sees each row first, as the file holds it
   */
  public TypedRows(
      RowFile file,
      List<Field> fields,
      List<Conversion> conversions,
      UnaryOperator<Line> prepare,
      CsvSettings settings,
      long rowsSurveyed) {
    this.source = () -> file.read(fields).map(prepare);
    this.columns =
        IntStream.range(0, fields.size())
            .mapToObj(i -> new ColumnSpelling(file, fields.get(i), settings, conversions.get(i)))
            .toList();
    try (Stream<Line> lines = source.get()) {
      lines
          .limit(rowsSurveyed)
          .takeWhile(line -> columns.stream().anyMatch(ColumnSpelling::isOpen))
          .forEach(this::observe);
    }
    // One program wrote the whole file, so numbers that leave their decimal mark open have the
    // others'.
    Set<Integer> marks =
        columns.stream().flatMap(column -> column.provenDecimalMark().stream()).collect(toSet());
    columns.forEach(
        column -> column.settle(marks.size() == 1 ? marks.stream().findFirst() : Optional.empty()));
  }

  /** The stream must be closed. */
  public Stream<Line> stream() {
    return source.get().map(this::typed);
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
