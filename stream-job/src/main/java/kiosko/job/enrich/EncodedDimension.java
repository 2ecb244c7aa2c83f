package kiosko.job.enrich;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.PackedColumn;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.column.ColumnSlice;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.jspecify.annotations.Nullable;

/**
 * A dimension's rows as dictionary-encoded columns. A join yields only a row's number, and the
 * writer takes the values from here, so they are neither copied nor encoded again for each order.
 */
final class EncodedDimension implements Serializable {
  private final int size;
  private final int firstKept;
  // For each column, its values, and for each row the position of its value among them.
  private final ColumnBuffer[] values;
  private final int[][] codes;

  EncodedDimension(Dimension dimension) {
    List<PackedColumn> columns = dimension.rows().columns();
    this.size = dimension.rows().size();
    this.firstKept = dimension.firstKept();
    this.values = columns.stream().map(ColumnBuffer::sharing).toArray(ColumnBuffer[]::new);
    this.codes = columns.stream().map(PackedColumn::codes).toArray(int[][]::new);
  }

  /** Each row's values, and then its number. */
  Iterator<InternalRow> rows() {
    return IntStream.range(0, size).mapToObj(this::row).iterator();
  }

  private InternalRow row(int number) {
    @Nullable Object[] row = new Object[values.length + 1];
    for (int column = 0; column < values.length; column++) {
      int code = codes[column][number];
      row[column] = code == ColumnSlice.NULL ? null : values[column].get(code);
    }
    row[values.length] = number;
    return new GenericInternalRow(row);
  }

  /**
   * The kept columns for the first {@code count} of these orders, by their dimension rows' numbers.
   */
  List<ColumnSlice> kept(ColumnBuffer rowNumbers, int[] orders, int count) {
    List<ColumnSlice> slices = new ArrayList<>();
    for (int column = firstKept; column < values.length; column++) {
      int[] byRow = codes[column];
      int[] positions = new int[count];
      for (int i = 0; i < count; i++) {
        positions[i] =
            rowNumbers.isNull(orders[i])
                ? ColumnSlice.NULL
                : byRow[(int) rowNumbers.number(orders[i])];
      }
      slices.add(new ColumnSlice(values[column], positions, true));
    }
    return slices;
  }
}
