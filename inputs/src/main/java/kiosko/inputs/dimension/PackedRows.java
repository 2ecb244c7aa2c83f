package kiosko.inputs.dimension;

import com.google.common.collect.Streams;
import java.io.Serializable;
import java.util.AbstractList;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.RandomAccess;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * A dimension's rows, held as {@link PackedColumn}s. A value becomes an object when it is asked
 * for.
 */
public final class PackedRows extends AbstractList<List<@Nullable Object>>
    implements RandomAccess, Serializable {
  private final List<PackedColumn> columns;

  private PackedRows(List<PackedColumn> columns) {
    this.columns = columns;
  }

  public List<PackedColumn> columns() {
    return columns;
  }

  @Override
  public List<@Nullable Object> get(int row) {
    return new AbstractList<@Nullable Object>() {
      @Override
      public @Nullable Object get(int column) {
        return columns.get(column).get(row);
      }

      @Override
      public int size() {
        return columns.size();
      }
    };
  }

  @Override
  public int size() {
    return columns.get(0).codes().length;
  }

  PackedRows firstColumns(int count) {
    return new PackedRows(columns.subList(0, count));
  }

  /** About the memory that they take. */
  public long bytes() {
    return columns.stream()
        .mapToLong(
            column ->
                (long) Integer.BYTES * column.codes().length
                    + (long) Long.BYTES * column.values().length
                    + column.bytes().length)
        .sum();
  }

  /**
   * In any order, since a query's may differ from one read to the next. The other has the same
   * types.
   */
  boolean hasSameRows(PackedRows other) {
    return Streams.zip(columns.stream(), other.columns.stream(), PackedColumn::hasSameRows)
            .allMatch(same -> same)
        || (size() == other.size() && RowChanges.between(this, other).count() == 0);
  }

  /** Takes rows of at least one column. */
  public static final class Builder {
    private final Deque<PackedColumn.Builder> columns = new ArrayDeque<>();

    public Builder(List<ValueType> types) {
      types.forEach(type -> columns.add(new PackedColumn.Builder(type)));
    }

    public void add(@Nullable Object[] row) {
      int ordinal = 0;
      for (PackedColumn.Builder column : columns) {
        column.add(row[ordinal++]);
      }
    }

    /** Call it once. It lets go of each column's spare room before it trims the next. */
    public PackedRows build() {
      List<PackedColumn> built = new ArrayList<>();
      while (!columns.isEmpty()) {
        built.add(columns.remove().build());
      }
      return new PackedRows(built);
    }
  }
}
