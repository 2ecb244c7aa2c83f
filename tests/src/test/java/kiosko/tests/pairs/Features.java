package kiosko.tests.pairs;

import static java.util.Comparator.comparingLong;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/** One choice for each feature. */
record Features(Map<Feature, String> choices) {
  private static final int CANDIDATES = 2000;

  enum Feature {
    FORMAT("json", "avro", "confluent"),
    VERSIONS("off", "field", "offset", "debezium"),
    DIMENSION("csv", "jsonl", "parquet", "delta", "postgres", "topic"),
    PUBLISH("off", "json", "avro", "confluent"),
    ERASE("off", "orders", "columns"),
    ITEMS,
    FILTER,
    HISTORY,
    S3,
    NEW_COLUMN,
    RESTATE,
    OPTIMIZE;

    private final String choices;

    Feature(String... choices) {
      this.choices = choices.length == 0 ? "off on" : String.join(" ", choices);
    }

    private List<String> choices() {
      return List.of(choices.split(" ", -1));
    }
  }

  /** Few sets, among which every two choices meet. */
  static List<Features> coveringPairs(long seed) {
    return covering(seed, true);
  }

  /** Few sets, among which every choice occurs. */
  static List<Features> coveringChoices(long seed) {
    return covering(seed, false);
  }

  String of(Feature feature) {
    return choices.get(feature);
  }

  boolean has(Feature feature) {
    return !is(feature, "off");
  }

  boolean is(Feature feature, String choice) {
    return of(feature).equals(choice);
  }

  @Override
  public String toString() {
    return choices.entrySet().stream().filter(choice -> has(choice.getKey())).toList().toString();
  }

  private static List<Features> covering(long seed, boolean pairs) {
    Random random = new Random(seed);
    Set<String> open = new LinkedHashSet<>();
    draw(random).forEach(features -> open.addAll(features.combinations(pairs)));
    List<Features> chosen = new ArrayList<>();
    while (!open.isEmpty()) {
      Features best =
          draw(random)
              .map(
                  features ->
                      Map.entry(
                          features,
                          features.combinations(pairs).stream().filter(open::contains).count()))
              .max(comparingLong(Map.Entry::getValue))
              .orElseThrow()
              .getKey();
      best.combinations(pairs).forEach(open::remove);
      chosen.add(best);
    }
    return chosen;
  }

  private static Stream<Features> draw(Random random) {
    return Stream.generate(
            () -> {
              Map<Feature, String> choices = new EnumMap<>(Feature.class);
              for (Feature feature : Feature.values()) {
                List<String> all = feature.choices();
                choices.put(feature, all.get(random.nextInt(all.size())));
              }
              return new Features(choices);
            })
        .limit(CANDIDATES);
  }

  private List<String> combinations(boolean pairs) {
    List<String> all = choices.entrySet().stream().map(Object::toString).toList();
    if (!pairs) {
      return all;
    }
    List<String> both = new ArrayList<>();
    for (int i = 0; i < all.size(); i++) {
      for (String earlier : all.subList(0, i)) {
        both.add(earlier + all.get(i));
      }
    }
    return both;
  }
}
