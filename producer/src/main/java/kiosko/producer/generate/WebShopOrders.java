package kiosko.producer.generate;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import kiosko.producer.generate.OrderSeries.Generated;
import kiosko.producer.generate.RecordGenerator.Role;
import org.jspecify.annotations.Nullable;

/**
 * A web shop's JSON: orders with items, which are paid, shipped or voided, and some of whose
 * versions arrive newest first.
 */
final class WebShopOrders implements OrderSeries {
  private static final String VOIDED = "voided";
  private static final List<List<String>> LIVES =
      List.of(
          List.of("created"),
          List.of("created", "paid"),
          List.of("created", "paid"),
          List.of("created", "paid", "shipped"),
          List.of("created", "paid", "shipped"),
          List.of("created", VOIDED),
          List.of("created", "paid", VOIDED));
  private static final List<Integer> ITEM_COUNTS =
      List.of(0, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 7);
  private static final List<Role> ARRIVALS = List.of(Role.ORDER, Role.CHANGE, Role.LAST_CHANGE);
  private static final int MAX_ITEMS = 7;
  private static final double SHARE_NEWEST_FIRST = 0.1;
  private static final double SHARE_FILTERED = 0.02;
  private static final Duration BETWEEN_VERSIONS = Duration.ofMinutes(5);

  private enum Damage {
    TRUNCATED,
    TRAILING_BYTES,
    EMPTY,
    TOMBSTONE,
    BAD_ITEM,
    NO_VERSION
  }

  private static final Damage[] DAMAGES = Damage.values();

  private final OrderGenerator orders;
  private final long seed;

  WebShopOrders(DataSet dataSet, OrderGenerator orders) {
    this.orders = orders;
    this.seed = dataSet.seed();
  }

  @Override
  public List<Role> roles() {
    return List.of(Role.values());
  }

  @Override
  public Generated record(Role role, long number) {
    return switch (role) {
      case ORDER, DUPLICATE, CHANGE, LAST_CHANGE ->
          encoded(version(number, versionOf(role, number), ""));
      case MALFORMED -> new Generated(orders.order(number).orderId(), damaged(number));
      case UNMATCHED -> encoded(unmatched(number));
      case FILTERED -> encoded(filtered(number));
    };
  }

  @Override
  public Generated aborted(long number) {
    return encoded(version(number, 0, "-A"));
  }

  @Override
  public boolean has(Role role, long number) {
    return role == Role.FILTERED
        ? RandomStream.FILTERED.happens(SHARE_FILTERED, seed, number)
        : ARRIVALS.indexOf(role) < life(number).size();
  }

  @Override
  public int rowsOf(Role role, long number) {
    int version = versionOf(role, number);
    return life(number).get(version).equals(VOIDED) ? 1 : Math.max(1, items(number, version));
  }

  private List<String> life(long number) {
    return LIVES.get((int) RandomStream.LIFE.below(LIVES.size(), seed, number));
  }

  private int versionOf(Role role, long number) {
    int arrival = Math.max(0, ARRIVALS.indexOf(role));
    return RandomStream.ARRIVAL.happens(SHARE_NEWEST_FIRST, seed, number)
        ? life(number).size() - 1 - arrival
        : arrival;
  }

  /** Some orders lose their last item when they change. */
  private int items(long number, int version) {
    int items = ITEM_COUNTS.get((int) RandomStream.ITEMS.below(ITEM_COUNTS.size(), seed, number));
    return version > 0 && items > 1 && RandomStream.VARIETY.below(5, seed, number) == 0
        ? items - 1
        : items;
  }

  private ObjectNode version(long number, int version, String idSuffix) {
    Order order = orders.order(number);
    Instant created = Instant.ofEpochMilli(order.orderTs());
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("event", "order")
            .put("id", order.orderId() + idSuffix)
            .put("status", life(number).get(version))
            .put("test", false)
            .put("created_at", created.toString())
            .put("updated_at", created.plus(BETWEEN_VERSIONS.multipliedBy(version)).toString())
            .put("shipping", price(50L * order.quantity()));
    json.putObject("store").put("id", order.storeId()).put("franchise", order.franchiseId());
    ArrayNode items = json.putArray("line_items");
    for (int i = 0; i < items(number, version); i++) {
      Order line = orders.order(number * MAX_ITEMS + i);
      items.add(item(line.productId(), line.quantity(), Math.round(100 * line.unitPrice())));
    }
    return json;
  }

  private ObjectNode unmatched(long number) {
    ObjectNode order = version(number, 0, "-U");
    if (RandomStream.VARIETY.below(4, seed, number) > 0) {
      order.withObjectProperty("store").put("id", OrderGenerator.UNKNOWN_STORE);
    } else {
      order.withArrayProperty("line_items").add(item(OrderGenerator.UNKNOWN_PRODUCT, 1, 100));
    }
    return order;
  }

  /** A test order, or an event that has none of an order's fields. */
  private ObjectNode filtered(long number) {
    ObjectNode order = version(number, 0, "-F").put("test", true);
    return RandomStream.VARIETY.below(2, seed, number) == 0
        ? order
        : order.retain("id").put("event", "cart_viewed");
  }

  private byte @Nullable [] damaged(long number) {
    ObjectNode order = version(number, 0, "");
    byte[] whole = bytesOf(order);
    return switch (DAMAGES[(int) RandomStream.VARIETY.below(DAMAGES.length, seed, number)]) {
      case TRUNCATED -> Arrays.copyOf(whole, whole.length / 2);
      case TRAILING_BYTES -> Arrays.copyOf(whole, whole.length + 3);
      case EMPTY -> new byte[0];
      case TOMBSTONE -> null;
      case BAD_ITEM -> {
        order
            .withArrayProperty("line_items")
            .add(item(Catalog.productId(0), 1, 100).put("quantity", "two"));
        yield bytesOf(order);
      }
      case NO_VERSION -> bytesOf(order.putNull("updated_at"));
    };
  }

  private static ObjectNode item(String product, int quantity, long cents) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("product_id", product)
        .put("quantity", quantity)
        .put("unit_price", price(cents));
  }

  private static String price(long cents) {
    return BigDecimal.valueOf(cents, 2).toPlainString();
  }

  private static Generated encoded(ObjectNode json) {
    return new Generated(json.path("id").asText(), bytesOf(json));
  }

  private static byte[] bytesOf(ObjectNode json) {
    return json.toString().getBytes(UTF_8);
  }
}
