package kiosko.inputs.typing;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.inputs.file.RowFile;
import kiosko.inputs.file.RowFile.Line;
import kiosko.schemas.pipeline.CsvSettings;
import kiosko.schemas.value.Conversion;

/** Detects the formats of a file's numbers and dates, from the rows that it is shown. */
public final class FormatDetector {
  private final List<ColumnParser> columns;

  public FormatDetector(RowFile file, List<Conversion> conversions, CsvSettings settings) {
    this.columns =
        conversions.stream().map(each -> new ColumnParser(file, each, settings)).toList();
  }

  /** Reads as many of the rows as it takes, and closes them. */
  public RowParser detectIn(Stream<Line> lines) {
    try (lines) {
      lines
          .takeWhile(line -> columns.stream().anyMatch(ColumnParser::isUndecided))
          .forEach(this::observe);
    }
    return finish();
  }

  public void observe(Line line) {
    for (int i = 0; i < columns.size(); i++) {
      columns.get(i).observe(line.number(), line.values()[i]);
    }
  }

  /** Refuses a column that is still ambiguous. */
  public RowParser finish() {
    // One program wrote the file, so an undecided column has the decimal mark of the others.
    Set<Integer> marks =
        columns.stream().flatMap(column -> column.provenDecimalMark().stream()).collect(toSet());
    columns.forEach(
        column -> column.decide(marks.size() == 1 ? marks.stream().findFirst() : Optional.empty()));
    return new RowParser(columns);
  }
}
