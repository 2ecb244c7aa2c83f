package kiosko.inputs.dimension;

import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * Finds a dimension's rows by their keys, in 12 bytes a row. It keeps no key, and asks for one
 * again to compare it.
 */
public final class RowsByKey {
  public static final int NONE = -1;

  private final IntFunction<Object> keyOf;
  private final int[] hashes;
  // Chains of the rows whose hashes share a slot, in the order of the rows.
  private final int[] heads;
  private final int[] links;

  public RowsByKey(int rows, IntFunction<Object> keyOf) {
    this.keyOf = keyOf;
    this.hashes = new int[rows];
    this.links = new int[rows];
    this.heads = new int[rows + 1];
    Arrays.fill(heads, NONE);
    for (int row = rows - 1; row >= 0; row--) {
      hashes[row] = keyOf.apply(row).hashCode();
      links[row] = heads[slotOf(hashes[row])];
      heads[slotOf(hashes[row])] = row;
    }
  }

  /** The first row with that key, or {@link #NONE}. */
  public int first(Object key) {
    int hash = key.hashCode();
    return search(heads[slotOf(hash)], hash, () -> key);
  }

  /** The next row with this one's key, or {@link #NONE}. */
  public int next(int row) {
    return search(links[row], hashes[row], () -> keyOf.apply(row));
  }

  private int search(int from, int hash, Supplier<Object> key) {
    int row = from;
    while (row != NONE && !(hashes[row] == hash && keyOf.apply(row).equals(key.get()))) {
      row = links[row];
    }
    return row;
  }

  private int slotOf(int hash) {
    return Math.floorMod(hash * 0x9E3779B9, heads.length);
  }
}
