package kiosko.simulator.reference;

import com.google.common.primitives.Ints;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.inputs.dimension.PackedRows;
import kiosko.inputs.dimension.RowLifetimes;
import kiosko.inputs.dimension.RowsByKey;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** Joins to one dimension independently of the job, with a hash table from keys to rows. */
public final class ReferenceJoin {
  private final ValueForm form;
  private final int[] keyOrdinals;
  private final int validAtOrdinal;
  private final int firstKept;
  private final int deletedOrdinal;
  private final int itemOrdinal;
  private final int firstTarget;
  private final int keptCount;
  private final boolean optional;
  private final String noRow;
  private final PackedRows rows;
  private final RowLifetimes lifetimes;
  private final List<ValueType> types;
  private final RowsByKey byKey;

  /** The dimension's columns go into a joined row, from {@code firstTarget}. */
  ReferenceJoin(
      Dimension dimension,
      RowLifetimes lifetimes,
      LoadedPipeline loaded,
      int firstTarget,
      ValueForm form) {
    List<String> columns = Field.names(loaded.joinedColumns());
    this.deletedOrdinal = loaded.pipeline().deletedOrdinal();
    this.itemOrdinal =
        dimension.isJoinedOn(loaded.itemColumns()) ? loaded.pipeline().itemOrdinal() : -1;
    Field validAt = dimension.validAt();
    this.form = form;
    this.keyOrdinals =
        dimension.keys().stream().mapToInt(key -> columns.indexOf(key.name())).toArray();
    this.validAtOrdinal = validAt == null ? -1 : columns.indexOf(validAt.name());
    this.firstKept = dimension.firstKept();
    this.firstTarget = firstTarget;
    this.keptCount = dimension.kept().size();
    this.noRow = "no row in " + dimension.name();
    this.optional = dimension.spec().optional();
    this.rows = dimension.rows();
    this.lifetimes = lifetimes;
    this.types = dimension.rowTypes();
    this.byKey = new RowsByKey(rows.size(), row -> key(i -> value(row, i)));
  }

  /** The columns of a joined row that decide which row of the dimension it gets. */
  public int[] inputs() {
    return Ints.concat(
        keyOrdinals,
        IntStream.of(validAtOrdinal, deletedOrdinal, itemOrdinal)
            .filter(ordinal -> ordinal >= 0)
            .toArray());
  }

  /** The columns that {@link #join} fills in. */
  public int[] outputs() {
    return IntStream.range(firstTarget, firstTarget + keptCount).toArray();
  }

  /** Applies each {@link #join}. False if any is. */
  public static boolean joinAll(
      List<ReferenceJoin> joins,
      @Nullable Object[] order,
      int version,
      Consumer<String> onOptionalMiss) {
    boolean matched = true;
    for (int i = 0; i < joins.size(); i++) {
      matched &= joins.get(i).join(order, version, onOptionalMiss);
    }
    return matched;
  }

  /**
   * Fills in the order's columns from this dimension, as that snapshot has it. False if it has no
   * row for the order, unless it is optional: then the miss is reported, as in "no row in
   * coupons.csv".
   */
  public boolean join(@Nullable Object[] order, int version, Consumer<String> onOptionalMiss) {
    // A deletion is not joined, nor is an order with no items to what its items would be.
    if ((deletedOrdinal >= 0 && Boolean.TRUE.equals(order[deletedOrdinal]))
        || (itemOrdinal >= 0 && order[itemOrdinal] == null)) {
      Arrays.fill(order, firstTarget, firstTarget + keptCount, null);
      return true;
    }
    for (int row = byKey.first(key(i -> order[keyOrdinals[i]]));
        row != RowsByKey.NONE;
        row = byKey.next(row)) {
      if (lifetimes.includes(row, version)
          && (validAtOrdinal < 0 || isValidAt(row, order[validAtOrdinal]))) {
        for (int i = 0; i < keptCount; i++) {
          order[firstTarget + i] = value(row, firstKept + i);
        }
        return true;
      }
    }
    Arrays.fill(order, firstTarget, firstTarget + keptCount, null);
    if (optional) {
      onOptionalMiss.accept(noRow);
    }
    return optional;
  }

  @SuppressWarnings("unchecked") // The bounds have the type of the order's time.
  private boolean isValidAt(int row, @Nullable Object at) {
    Comparable<Object> time = (Comparable<Object>) at;
    Object from = value(row, firstKept - 2);
    Object to = value(row, firstKept - 1);
    return (from == null || (time != null && time.compareTo(from) >= 0))
        && (to == null || (time != null && time.compareTo(to) < 0));
  }

  private @Nullable Object value(int row, int column) {
    return form.of(types.get(column), rows.get(row).get(column));
  }

  private Object key(IntFunction<@Nullable Object> parts) {
    @Nullable Object[] key = new Object[keyOrdinals.length];
    Arrays.setAll(key, i -> keyPart(parts.apply(i)));
    return Arrays.asList(key);
  }

  private @Nullable Object keyPart(@Nullable Object value) {
    // Negative zero joins as zero.
    return value instanceof Double number ? (Object) (number + 0.0) : form.trimmed(value);
  }
}
