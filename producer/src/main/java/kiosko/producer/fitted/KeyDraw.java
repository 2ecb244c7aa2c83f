package kiosko.producer.fitted;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.primitives.Ints;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import kiosko.inputs.dimension.Dimension;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * Gives an order the keys of a row of one dimension, and that row's columns, which a later
 * dimension may be joined on.
 */
final class KeyDraw {
  private static final int MAX_DRAWS = 50;

  private final Dimension dimension;
  private final int[] keys;
  private final int validAt;
  private final int firstTarget;
  private final boolean isTimeDecided;

  /** The keys that an earlier dimension has already decided. */
  private final int[] decided;

  private final ListMultimap<List<@Nullable Object>, Integer> byDecided =
      ArrayListMultimap.create();

  /** {@code known} are the ordinals of the joined columns that are decided. This adds its own. */
  KeyDraw(Dimension dimension, List<String> columns, int firstTarget, Set<Integer> known) {
    Field time = dimension.validAt();
    this.dimension = dimension;
    this.keys = dimension.keys().stream().mapToInt(key -> columns.indexOf(key.name())).toArray();
    this.validAt = time == null ? -1 : columns.indexOf(time.name());
    this.firstTarget = firstTarget;
    this.decided =
        IntStream.range(0, keys.length).filter(key -> known.contains(keys[key])).toArray();
    for (int row = 0; decided.length > 0 && row < dimension.rows().size(); row++) {
      byDecided.put(decidedOf(dimension.rows().get(row)::get), row);
    }
    this.isTimeDecided = !known.add(validAt);
    known.addAll(Ints.asList(keys));
    IntStream.range(0, dimension.kept().size()).forEach(kept -> known.add(firstTarget + kept));
  }

  /** If no row fits what is decided, the order will be unmatched. */
  void fill(@Nullable Object[] order, SplittableRandom random) {
    List<Integer> fitting = byDecided.get(decidedOf(key -> order[keys[key]]));
    int choices = decided.length == 0 ? dimension.rows().size() : fitting.size();
    for (int draw = 1; choices > 0 && draw <= MAX_DRAWS; draw++) {
      int choice = random.nextInt(choices);
      List<@Nullable Object> row =
          dimension.rows().get(decided.length == 0 ? choice : fitting.get(choice));
      if (!isTimeDecided || draw == MAX_DRAWS || isValid(row, order)) {
        take(row, order);
        return;
      }
    }
  }

  /** Gives the order a key that the dimension is unlikely to have. */
  void miss(@Nullable Object[] order) {
    Field key = dimension.keys().get(0);
    order[keys[0]] =
        key.type().isTime() || key.type().kind() == ValueType.Kind.BOOLEAN
            ? order[keys[0]]
            : key.type().kind().fromCanonical(key.type().isNumber() ? "-1" : "unknown");
  }

  private void take(List<@Nullable Object> row, @Nullable Object[] order) {
    if (!isValid(row, order)) {
      Object from = row.get(keys.length);
      Object to = row.get(keys.length + 1);
      order[validAt] =
          from != null ? from : ((Temporal) requireNonNull(to)).minus(1, ChronoUnit.DAYS);
    }
    for (int key = 0; key < keys.length; key++) {
      order[keys[key]] = row.get(key);
    }
    for (int kept = 0; kept < dimension.kept().size(); kept++) {
      order[firstTarget + kept] = row.get(dimension.firstKept() + kept);
    }
  }

  @SuppressWarnings("unchecked") // The bounds have the type of the order's time.
  private boolean isValid(List<@Nullable Object> row, @Nullable Object[] order) {
    if (validAt < 0) {
      return true;
    }
    Comparable<Object> time = (Comparable<Object>) order[validAt];
    Object from = row.get(keys.length);
    Object to = row.get(keys.length + 1);
    return (from == null || (time != null && time.compareTo(from) >= 0))
        && (to == null || (time != null && time.compareTo(to) < 0));
  }

  private List<@Nullable Object> decidedOf(IntFunction<@Nullable Object> key) {
    return IntStream.of(decided).mapToObj(key).toList();
  }
}
