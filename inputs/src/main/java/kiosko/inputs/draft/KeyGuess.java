package kiosko.inputs.draft;

import static java.util.Comparator.comparing;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import org.jspecify.annotations.Nullable;

/** Guesses which columns identify an order, and which join a dimension. */
final class KeyGuess {
  private static final double MAX_EXAMPLES = 0.9;

  private KeyGuess() {}

  /**
   * Keys are tried first, then times, then anything. A row that the file repeats whole is one
   * order.
   */
  static List<String> id(Sample orders) {
    int wanted = orders.distinct(Field.names(orders.columns));
    List<Field> candidates =
        orders.columns.stream()
            .sorted(
                comparing((Field field) -> !Sample.isKeyName(field.name()))
                    .thenComparing(field -> !field.name().matches(".*(date|time).*")))
            .toList();
    List<String> id = new ArrayList<>();
    for (int i = 0; id.isEmpty() || orders.distinct(id) < wanted; i++) {
      id.add(candidates.get(i).name());
    }
    // The first key stays: a few rows can be told apart by chance, by columns that will not go on
    // doing it.
    for (int i = id.size() - 2; i > 0; i--) {
      List<String> fewer = new ArrayList<>(id);
      fewer.remove(i);
      if (orders.distinct(fewer) == wanted && orders.rows() > 100) {
        id = fewer;
      }
    }
    return id;
  }

  /** From a column that orders have by then to the dimension's; empty if nothing fits. */
  static Map<String, String> join(Sample dimension, Map<String, List<@Nullable String>> available) {
    List<String> keys =
        dimension.columns.stream()
            .filter(column -> !column.nullable() && column.type().kind() != ValueType.Kind.DECIMAL)
            .map(Field::name)
            .sorted(comparing(name -> !Sample.isKeyName(name)))
            .toList();
    List<String> unique =
        keys.stream().filter(key -> dimension.distinct(List.of(key)) == dimension.rows()).toList();
    Map<String, String> shared = new LinkedHashMap<>();
    for (String key : keys) {
      Optional<String> namesake =
          available.keySet().stream().filter(name -> namesMatch(name, key, dimension)).findFirst();
      if (namesake.isPresent()
          && unique.contains(key)
          && (Sample.isKeyName(key) || holdsMost(dimension, key, available.get(namesake.get())))) {
        return Map.of(namesake.get(), key);
      }
      namesake.filter(name -> Sample.isKeyName(key)).ifPresent(name -> shared.put(name, key));
    }
    if (shared.size() > 1 && dimension.distinct(List.copyOf(shared.values())) == dimension.rows()) {
      return shared;
    }
    return unique.stream()
        .limit(1)
        .flatMap(
            key ->
                available.keySet().stream()
                    .filter(
                        name ->
                            shareAWord(name, dimension.stem() + "_" + key)
                                && holdsMost(dimension, key, available.get(name)))
                    .map(name -> Map.of(name, key)))
        .findFirst()
        .orElse(Map.of());
  }

  private static boolean namesMatch(String orderColumn, String key, Sample dimension) {
    String bare = orderColumn.replace("_", "");
    // A bare "id" is the dimension's own, and orders call it after the dimension.
    return key.equals("id")
        ? bare.endsWith("id") && shareAWord(orderColumn, dimension.stem())
        : bare.equals(key.replace("_", ""));
  }

  private static boolean shareAWord(String column, String names) {
    return column.length() >= 4 && names.contains(column.substring(0, 4));
  }

  private static boolean holdsMost(
      Sample dimension, String key, @Nullable List<@Nullable String> sought) {
    Set<@Nullable String> known = new HashSet<>(dimension.values(key));
    return sought != null
        && sought.stream().filter(known::contains).count() >= MAX_EXAMPLES * sought.size();
  }
}
