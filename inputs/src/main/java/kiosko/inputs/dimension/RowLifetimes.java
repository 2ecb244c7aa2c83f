package kiosko.inputs.dimension;

import com.google.common.primitives.ImmutableIntArray;
import java.io.Serializable;

/**
 * For each row of a dimension that has changed, the snapshots that have it: from {@code since} up
 * to, but not at, {@code until}.
 */
public record RowLifetimes(ImmutableIntArray since, ImmutableIntArray until)
    implements Serializable {
  public static final RowLifetimes UNCHANGING =
      new RowLifetimes(ImmutableIntArray.of(), ImmutableIntArray.of());

  public boolean includes(int row, int version) {
    return since.isEmpty() || (since.get(row) <= version && version < until.get(row));
  }
}
