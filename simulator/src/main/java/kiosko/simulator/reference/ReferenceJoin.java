package kiosko.simulator.reference;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import kiosko.inputs.dimension.Dimension;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** The audit's own join to one dimension: a hash map from keys to rows. */
public final class ReferenceJoin {
  private final int[] keyOrdinals;
  private final int atOrdinal;
  private final int firstKept;
  private final int firstTarget;
  private final int keptCount;
  private final boolean optional;
  private final String lack;
  private final Map<Object, List<@Nullable Object[]>> rows = new HashMap<>();

  private ReferenceJoin(Dimension dimension, List<String> columns, int firstTarget) {
    Field validAt = dimension.validAt();
    this.keyOrdinals =
        dimension.keys().stream().mapToInt(key -> columns.indexOf(key.name())).toArray();
    this.atOrdinal = validAt == null ? -1 : columns.indexOf(validAt.name());
    this.firstKept = dimension.firstKept();
    this.firstTarget = firstTarget;
    this.keptCount = dimension.kept().size();
    this.lack = "no row in " + dimension.name();
    this.optional = dimension.spec().optional();
    List<ValueType> types = dimension.rowTypes();
    int[] ownKeys = IntStream.range(0, keyOrdinals.length).toArray();
    for (List<@Nullable Object> row : dimension.rows()) {
      @Nullable Object[] values =
          IntStream.range(0, types.size())
              .mapToObj(i -> SparkTypes.internal(types.get(i), row.get(i)))
              .toArray();
      rows.computeIfAbsent(requireNonNull(key(values, ownKeys)), unused -> new ArrayList<>(1))
          .add(values);
    }
  }

  public static List<ReferenceJoin> allOf(LoadedPipeline loaded) {
    List<String> columns = Field.names(loaded.joinedColumns());
    List<ReferenceJoin> lookups = new ArrayList<>();
    int next = loaded.pipeline().fields().size();
    for (Dimension dimension : loaded.dimensions()) {
      lookups.add(new ReferenceJoin(dimension, columns, next));
      next += dimension.kept().size();
    }
    return lookups;
  }

  /**
   * Fills in the order's dimension columns. False if a dimension that is not optional has no row
   * for it.
   */
  public static boolean joinAll(List<ReferenceJoin> lookups, @Nullable Object[] order) {
    return joinAll(lookups, order, lack -> {});
  }

  /** Also says, as in "no row in coupons.csv", which optional dimensions the order misses. */
  public static boolean joinAll(
      List<ReferenceJoin> lookups, @Nullable Object[] order, Consumer<String> onMiss) {
    boolean matched = true;
    for (int i = 0; i < lookups.size(); i++) {
      ReferenceJoin lookup = lookups.get(i);
      if (!lookup.join(order)) {
        matched &= lookup.optional;
        if (lookup.optional) {
          onMiss.accept(lookup.lack);
        }
      }
    }
    return matched;
  }

  private boolean join(@Nullable Object[] order) {
    for (@Nullable Object[] row : rows.getOrDefault(key(order, keyOrdinals), List.of())) {
      if (atOrdinal < 0 || holdsAt(row, order[atOrdinal])) {
        System.arraycopy(row, firstKept, order, firstTarget, keptCount);
        return true;
      }
    }
    Arrays.fill(order, firstTarget, firstTarget + keptCount, null);
    return false;
  }

  /** Dates and timestamps are both counts here. */
  private boolean holdsAt(@Nullable Object[] row, @Nullable Object at) {
    Object from = row[firstKept - 2];
    Object to = row[firstKept - 1];
    if (!(at instanceof Number time)) {
      return from == null && to == null;
    }
    return (from == null || ((Number) from).longValue() <= time.longValue())
        && (to == null || time.longValue() < ((Number) to).longValue());
  }

  private static @Nullable Object key(@Nullable Object[] values, int[] ordinals) {
    return ordinals.length == 1
        ? keyPart(values[ordinals[0]])
        : Arrays.asList(IntStream.of(ordinals).mapToObj(i -> keyPart(values[i])).toArray());
  }

  private static @Nullable Object keyPart(@Nullable Object value) {
    if (value instanceof Double number) {
      return number + 0.0; // Negative zero joins as zero.
    }
    return value instanceof UTF8String text ? SparkTypes.trimmed(text) : value;
  }
}
