package kiosko.inputs.typing;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.core.memory.RowBytes;
import kiosko.core.time.ParallelMap;
import kiosko.inputs.file.RowFile.Line;
import org.jspecify.annotations.Nullable;

/** Gives a file's rows the fields' types. A value that does not fit is refused with its line. */
public final class RowParser {
  private final List<ColumnParser> columns;

  RowParser(List<ColumnParser> columns) {
    this.columns = columns;
  }

  /** Whether the two, of one file and its fields, have the same formats. */
  public boolean readsLike(RowParser other) {
    return Lists.transform(columns, ColumnParser::chosen)
        .equals(Lists.transform(other.columns, ColumnParser::chosen));
  }

  /** Closing the result closes the rows. */
  public Stream<Line> parse(Stream<Line> written) {
    return parse(written, () -> (line, typed) -> typed);
  }

  /** A mapper gets each row as it is written and as it is typed, on another thread. */
  public <T> Stream<T> parse(Stream<Line> written, Supplier<BiFunction<Line, Line, T>> newMapper) {
    return ParallelMap.of(
        written.map(this::requireOneCurrency),
        line -> RowBytes.of(line.values()),
        () -> {
          BiFunction<Line, Line, T> mapper = newMapper.get();
          return line -> mapper.apply(line, typed(line));
        });
  }

  private Line requireOneCurrency(Line line) {
    for (int i = 0; i < columns.size(); i++) {
      columns.get(i).requireOneCurrency(line.number(), line.values()[i]);
    }
    return line;
  }

  private Line typed(Line line) {
    @Nullable Object[] values = new Object[columns.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = columns.get(i).read(line.number(), line.values()[i]);
    }
    return new Line(line.number(), values);
  }
}
