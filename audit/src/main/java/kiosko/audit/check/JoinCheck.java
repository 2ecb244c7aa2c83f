package kiosko.audit.check;

import static kiosko.core.text.Text.format;

import com.google.common.primitives.Ints;
import java.util.Arrays;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Shows that a stored row has the right columns of one dimension. Most rows repeat an earlier one's
 * keys and columns, so it remembers, by their hash, combinations that it has found right.
 */
final class JoinCheck {
  private static final int REMEMBERED = 1 << 16;

  private final ReferenceJoin join;
  private final Field[] columns;
  private final int[] ordinals;
  private final int[] inputs;
  private final int[] outputs;
  private final @Nullable Object[] expected;
  private final long[] rightHashes = new long[REMEMBERED];
  // What an order lacks whose optional dimension has no row for it.
  private final @Nullable String[] lacking = new String[REMEMBERED];
  private long[] hashes = {};
  private long[] versions = {};

  /** {@code ordinals} say where a stored row has each of the joined {@code columns}. */
  JoinCheck(ReferenceJoin join, Field[] columns, int[] ordinals) {
    this.join = join;
    this.columns = columns;
    this.ordinals = ordinals;
    this.inputs = join.inputs();
    this.outputs = join.outputs();
    this.expected = new Object[columns.length];
    // An empty slot holds a value that no hash of that slot can equal.
    Arrays.setAll(rightHashes, slot -> ~slot);
  }

  /**
   * Goes on to the next batch, given the hashes of each joined column's values, and the snapshot
   * that each row names.
   */
  void moveTo(long[][] values, long[] snapshots) {
    versions = snapshots;
    hashes = RowHash.ofRows(snapshots.clone(), values, Ints.concat(inputs, outputs));
  }

  /** Null if the row is right. */
  @Nullable String problem(ColumnarBatch batch, int row, Consumer<String> countLacking) {
    int slot = (int) hashes[row] & (REMEMBERED - 1);
    if (rightHashes[slot] != hashes[row]) {
      rightHashes[slot] = ~slot;
      lacking[slot] = null;
      String problem =
          joinAgain(batch.getRow(row), (int) versions[row], Set.of(), what -> lacking[slot] = what);
      if (problem != null) {
        return problem;
      }
      rightHashes[slot] = hashes[row];
    }
    if (lacking[slot] != null) {
      countLacking.accept(lacking[slot]);
    }
    return null;
  }

  /** The same for a row that must lack these columns. */
  @Nullable String problemOfBlanked(
      ColumnarBatch batch, int row, Set<String> blanked, Consumer<String> countLacking) {
    return joinAgain(batch.getRow(row), (int) versions[row], blanked, countLacking);
  }

  private @Nullable String joinAgain(
      InternalRow row, int version, Set<String> blanked, Consumer<String> onOptionalMiss) {
    boolean hasKey = true;
    for (int i : inputs) {
      expected[i] = SparkTypes.get(row, ordinals[i], columns[i].type());
      hasKey &= !blanked.contains(columns[i].name());
    }
    if (hasKey && !join.join(expected, version, onOptionalMiss)) {
      return "is enriched, but matches no dimension row";
    }
    for (int i : outputs) {
      ValueType type = columns[i].type();
      expected[i] = blanked.contains(columns[i].name()) ? null : expected[i];
      Object stored = SparkTypes.get(row, ordinals[i], type);
      if (!Objects.equals(expected[i], stored)) {
        return format(
            "has %s %s, not %s",
            columns[i].name(), SparkTypes.text(stored, type), SparkTypes.text(expected[i], type));
      }
    }
    return null;
  }
}
