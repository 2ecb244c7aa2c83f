package kiosko.tables.snapshot;

import com.google.common.primitives.ImmutableIntArray;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.PackedRows;
import kiosko.inputs.dimension.RowLifetimes;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** Applies deltas to one dimension. A row is known by its join columns, which are unique. */
final class RowReplay {
  private static final int FOREVER = Integer.MAX_VALUE;
  // Rescaling a number with a damaged exponent could take hours.
  private static final int MAX_SCALE = 1000;

  private static final class Added {
    final @Nullable String[] texts;
    final int since;
    int until = FOREVER;

    Added(@Nullable String[] texts, int since) {
      this.texts = texts;
      this.since = since;
    }
  }

  private final Dimension empty;
  private final List<ValueType> types;
  private final boolean keepsRemoved;
  private final Map<List<@Nullable String>, Integer> removedFromBase = new HashMap<>();
  private final Map<List<@Nullable String>, Added> live = new HashMap<>();
  private final List<Added> added = new ArrayList<>();
  private final PackedRows.Builder rows;
  private final ImmutableIntArray.Builder since = ImmutableIntArray.builder();
  private final ImmutableIntArray.Builder until = ImmutableIntArray.builder();

  /** Give it the deltas, oldest first, and then the rows of their base. */
  RowReplay(Dimension empty, boolean keepsRemoved) {
    this.empty = empty;
    this.types = empty.rowTypes();
    this.keepsRemoved = keepsRemoved;
    this.rows = new PackedRows.Builder(types);
  }

  void remove(@Nullable String[] joinColumns, int version) {
    Added earlier = live.remove(keyOf(joinColumns));
    if (earlier == null) {
      removedFromBase.put(keyOf(joinColumns), version);
    } else {
      earlier.until = version;
    }
  }

  void add(@Nullable String[] texts, int version) {
    Added row = new Added(texts, version);
    added.add(row);
    live.put(keyOf(texts), row);
  }

  void addOfBase(@Nullable String[] texts) {
    pack(
        texts,
        0,
        removedFromBase.isEmpty() ? FOREVER : removedFromBase.getOrDefault(keyOf(texts), FOREVER));
  }

  /** Call it once. */
  Dimension finish() {
    added.forEach(row -> pack(row.texts, row.since, row.until));
    return new Dimension(empty.spec(), empty.keys(), empty.validAt(), empty.kept(), rows.build());
  }

  /** Of the rows that {@link #finish} has given. */
  RowLifetimes lifetimes() {
    return new RowLifetimes(since.build(), until.build());
  }

  private void pack(@Nullable String[] texts, int first, int removedIn) {
    if (removedIn != FOREVER && !keepsRemoved) {
      return;
    }
    @Nullable Object[] values = new Object[texts.length];
    for (int i = 0; i < values.length; i++) {
      String text = texts[i];
      values[i] = text == null ? null : types.get(i).kind().fromCanonical(text);
      if (values[i] instanceof BigDecimal number && Math.abs((long) number.scale()) > MAX_SCALE) {
        throw new IllegalArgumentException("a decimal is out of range");
      }
    }
    rows.add(values);
    if (!added.isEmpty() || !removedFromBase.isEmpty()) {
      since.add(first);
      until.add(removedIn);
    }
  }

  private List<@Nullable String> keyOf(@Nullable String[] texts) {
    return Arrays.asList(texts).subList(0, empty.firstKept());
  }
}
