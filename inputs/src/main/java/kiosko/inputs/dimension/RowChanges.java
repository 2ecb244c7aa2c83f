package kiosko.inputs.dimension;

import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How two versions of a dimension differ, whatever the order of their rows. A row that has changed
 * is both removed and added.
 *
 * @param removed numbers of rows in the earlier version
 * @param added numbers of rows in the later one
 */
public record RowChanges(BitSet removed, BitSet added) {
  /** The two have columns of the same types, and neither repeats a row. */
  public static RowChanges between(PackedRows earlier, PackedRows later) {
    RowChanges changes = new RowChanges(new BitSet(), new BitSet());
    if (earlier.columns().equals(later.columns())) {
      return changes;
    }
    RowsByKey known = new RowsByKey(earlier.size(), row -> new WholeRow(earlier.columns(), row));
    changes.removed.set(0, earlier.size());
    for (int row = 0; row < later.size(); row++) {
      int same = known.first(new WholeRow(later.columns(), row));
      if (same == RowsByKey.NONE) {
        changes.added.set(row);
      } else {
        changes.removed.clear(same);
      }
    }
    return changes;
  }

  public int count() {
    return removed.cardinality() + added.cardinality();
  }

  /** Compared without making an object of any value. */
  private record WholeRow(List<PackedColumn> columns, int row) {
    @Override
    public int hashCode() {
      int hash = 0;
      for (PackedColumn column : columns) {
        hash = 31 * hash + column.hash(row);
      }
      return hash;
    }

    @Override
    public boolean equals(@Nullable Object object) {
      if (!(object instanceof WholeRow other)) {
        return false;
      }
      for (int i = 0; i < columns.size(); i++) {
        if (!columns.get(i).hasSameValue(row, other.columns.get(i), other.row)) {
          return false;
        }
      }
      return true;
    }
  }
}
