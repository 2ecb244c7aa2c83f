package kiosko.inputs.file;

import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.value.Field;
import org.jspecify.annotations.Nullable;

/**
 * A file of rows, which can be read any number of times and is never held whole; or the rows of a
 * query or a topic.
 */
public interface RowFile {
  /** The date or time after all others, as PostgreSQL and DuckDB print it. */
  String INFINITY = "infinity";

  String MINUS_INFINITY = "-infinity";

  /** One row, with a value for each field that was asked for. */
  @SuppressWarnings("ArrayRecordComponent") // Lines are never compared, and there are millions.
  record Line(long number, @Nullable Object[] values) {}

  String name();

  /** The file's own columns. A text file's are all text. */
  List<Field> columns();

  /** The values are as the file holds them. The stream must be closed. */
  Stream<Line> read(List<Field> fields);

  /** The field for a column that the pipeline names in one word, as under {@code join}. */
  default Field place(Field flat) {
    return flat;
  }

  /** What a row's number counts. */
  default String rowNoun() {
    return "line";
  }

  /** Whether {@code 1.234} may be a thousand here: not in a comma-separated file. */
  default boolean mayGroupWithPoints() {
    return false;
  }

  /** Whether this text stands for null even in a column of text. */
  default boolean isNullMarker(String text) {
    return false;
  }

  /** Where to look for a row, such as {@code line 3}. */
  default String locate(long number) {
    return rowNoun() + " " + number;
  }

  /** As in {@code lines 3 and 7}. */
  default String locateBoth(long one, long other) {
    return format("%ss %d and %d", rowNoun(), one, other);
  }

  @FormatMethod
  default RefusedException mistake(long number, String message, Object... values) {
    String problem = format(message, values);
    return new RefusedException(
        "%s, %s: %s%s", name(), locate(number), problem, problem.matches("(?s).*[.?]") ? "" : ".");
  }
}
