package kiosko.tests.pairs;

import static java.util.Comparator.comparingInt;
import static java.util.function.BinaryOperator.maxBy;
import static java.util.stream.Collectors.toMap;
import static kiosko.tests.pairs.Features.Feature.FILTER;
import static kiosko.tests.pairs.Features.Feature.HISTORY;
import static kiosko.tests.pairs.Features.Feature.ITEMS;
import static kiosko.tests.pairs.Features.Feature.NEW_COLUMN;
import static kiosko.tests.pairs.Features.Feature.VERSIONS;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What the manual says that the tables must hold, worked out with none of Kiosko's code. */
final class ExpectedTables {
  /** The costs and the pipeline that a record was last joined under. */
  private record Joined(Map<String, Integer> costs, boolean hasChannel, boolean hasTwice) {}

  final Map<String, Integer> costs = new TreeMap<>(Map.of("x", 10, "y", 20));
  boolean hasNewColumns;

  private final Features features;
  private final Map<Sale, Joined> enriched = new LinkedHashMap<>();
  private final List<Sale> waiting = new ArrayList<>();
  private final Set<String> removed = new HashSet<>();
  private final Set<String> blanked = new HashSet<>();

  ExpectedTables(Features features) {
    this.features = features;
  }

  String columns() {
    return "id, v, sku, email, cost, margin" + (features.has(NEW_COLUMN) ? ", channel, twice" : "");
  }

  void enrich(List<Sale> sales) {
    sales.stream()
        .filter(sale -> !(sale.isTest() && features.has(FILTER)) && !removed.contains(sale.id()))
        .forEach(waiting::add);
    Joined now = new Joined(Map.copyOf(costs), hasNewColumns, hasNewColumns);
    for (Sale sale : List.copyOf(waiting)) {
      if (sale.isGone() || costs.keySet().containsAll(skusOf(sale))) {
        enriched.putIfAbsent(sale, now);
        waiting.remove(sale);
      }
    }
  }

  void restate(String sku) {
    enriched.replaceAll(
        (sale, was) ->
            skusOf(sale).contains(sku)
                ? new Joined(Map.copyOf(costs), was.hasChannel, hasNewColumns)
                : was);
  }

  void remove(String id) {
    removed.add(id);
    enriched.keySet().removeIf(sale -> sale.id().equals(id));
  }

  void blankEmail(String id) {
    blanked.add(id);
  }

  /** As CSV, without the deletions. */
  List<String> enriched() {
    return rowsOf(enriched.keySet());
  }

  List<String> current() {
    return rowsOf(
        enriched.keySet().stream()
            .collect(toMap(Sale::id, sale -> sale, maxBy(comparingInt(Sale::version))))
            .values());
  }

  long margin() {
    return (features.has(VERSIONS) ? current() : enriched())
        .stream().mapToLong(row -> Long.parseLong(row.split(",", -1)[5])).sum();
  }

  private List<String> rowsOf(Collection<Sale> sales) {
    List<String> rows = new ArrayList<>();
    for (Sale sale : sales) {
      Joined joined = enriched.get(sale);
      for (String sku : sale.isGone() ? List.<String>of() : skusOf(sale)) {
        boolean isDearer = features.has(HISTORY) && sale.day() >= PairedShop.DAY_OF_RISE;
        int cost = joined.costs.get(sku) + (isDearer ? 1 : 0);
        String email = blanked.contains(sale.id()) ? "" : sale.email();
        String row =
            "%s,%d,%s,%s,%d,%d"
                .formatted(sale.id(), sale.version(), sku, email, cost, Sale.PRICE - cost);
        String gained =
            (joined.hasChannel ? ",web," : ",,") + (joined.hasTwice ? 2 * Sale.PRICE : "");
        rows.add(features.has(NEW_COLUMN) ? row + gained : row);
      }
    }
    return rows;
  }

  private List<String> skusOf(Sale sale) {
    return features.has(ITEMS) ? sale.skus() : sale.skus().subList(0, 1);
  }
}
