package kiosko.spark.column;

import java.util.Iterator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.Limits;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Some rows, with a {@link ColumnBuffer} for each column. It is filled and cleared many times. */
public final class ColumnBatch {
  /** Enough to pay for a call on each column, and few enough to stay in the processor's cache. */
  public static final int MAX_ROWS = 4096;

  /** A batch's last order brings all of its items, which may go past {@link #MAX_ROWS}. */
  public static final int CAPACITY = MAX_ROWS + Limits.MAX_ITEMS;

  public static final int MAX_BYTES = 4 << 20;
  private static final int[] IN_ORDER = IntStream.range(0, MAX_ROWS).toArray();

  private final ColumnBuffer[] columns;
  private int size;
  private long bytes;

  public ColumnBatch(StructType schema) {
    this.columns =
        Stream.of(schema.fields())
            .map(column -> new ColumnBuffer(column.dataType()))
            .toArray(ColumnBuffer[]::new);
  }

  public ColumnBuffer column(int ordinal) {
    return columns[ordinal];
  }

  public int size() {
    return size;
  }

  /** Drops all rows, and makes room for this many, each of which must then be set. */
  public void reset(int rows) {
    for (ColumnBuffer column : columns) {
      column.clear();
      column.reserve(rows);
    }
    size = rows;
    bytes = 0;
  }

  /** Keeps only the first rows. */
  public void truncate(int rows) {
    size = rows;
  }

  /** Takes the row's first values, one for each column. */
  public void append(InternalRow row) {
    bytes = 0;
    for (int i = 0; i < columns.length; i++) {
      ColumnBuffer column = columns[i];
      if (size == column.capacity()) {
        column.reserve(2 * size + 16);
      }
      column.copy(size, row, i);
      bytes += column.usedBytes();
    }
    size++;
  }

  public boolean isFull() {
    return size >= MAX_ROWS || bytes >= MAX_BYTES;
  }

  /** Replaces its rows with as many of these as it holds. False if there were none. */
  public boolean refill(Iterator<? extends InternalRow> rows) {
    reset(0);
    while (!isFull() && rows.hasNext()) {
      append(rows.next());
    }
    return size > 0;
  }

  /** Every row of each column. */
  public List<ColumnSlice> slices() {
    return Stream.of(columns).map(column -> new ColumnSlice(column, IN_ORDER, false)).toList();
  }

  /** Any row that is set, without a copy. Each is overwritten by the next. */
  public IntFunction<InternalRow> rowView() {
    ColumnarBatch view = forSpark();
    view.setNumRows(CAPACITY);
    return view::getRow;
  }

  /** The same rows as Spark's operators read them, without a copy. */
  public ColumnarBatch forSpark() {
    return new ColumnarBatch(
        Stream.of(columns).map(BufferVector::new).toArray(ColumnVector[]::new), size);
  }
}
