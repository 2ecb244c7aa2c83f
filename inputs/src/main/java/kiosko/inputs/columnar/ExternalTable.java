package kiosko.inputs.columnar;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table that Kiosko did not write. */
public interface ExternalTable {
  /** Every column, and every member of a struct. */
  List<ExternalColumn> schema();

  /** The named columns of each row, as Java values. The stream must be closed. */
  Stream<@Nullable Object[]> rows(List<String> names);

  /** Where to look for the row of this number, counted from 1. */
  default String locate(long row) {
    return "row " + row;
  }
}
