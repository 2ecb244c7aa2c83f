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
  private static final double MIN_MATCHING_SHARE = 0.9;

  private KeyGuess() {}

  /** Tries key columns first, then times, then the rest. Identical rows count as one order. */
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
    // Drop columns that add nothing, but never the first: others may be unique only by chance.
    for (int i = id.size() - 2; i > 0; i--) {
      List<String> fewer = new ArrayList<>(id);
      fewer.remove(i);
      if (orders.distinct(fewer) == wanted && orders.rows() > 100) {
        id = fewer;
      }
    }
    return id;
  }

  /** Maps columns in {@code available} to the dimension's key columns; empty if nothing fits. */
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
    if (unique.isEmpty()) {
      return Map.of();
    }
    String key = unique.get(0);
    return available.keySet().stream()
        .filter(name -> shareAWord(name, dimension.stem() + "_" + key))
        .filter(name -> holdsMost(dimension, key, available.get(name)))
        .findFirst()
        .map(name -> Map.of(name, key))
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
        && sought.stream().filter(known::contains).count() >= MIN_MATCHING_SHARE * sought.size();
  }
}
