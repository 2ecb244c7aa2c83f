package kiosko.bench.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.schemas.wire.JsonTree;
import org.apache.commons.io.function.Uncheck;

/**
 * Makes a row of each item of a web shop's order, for the pipeline in the samples' {@code webshop}
 * folder.
 */
final class WebShopItems {
  private static final Map<String, List<String>> STORES = Clients.dimension("stores.csv");
  private static final Map<String, List<String>> PRODUCTS = Clients.dimension("products.csv");

  /** How it differs from the right one. */
  enum Mistake {
    NONE,
    /** It leaves out the items after the second. */
    TWO_ITEMS,
    /** It takes the cost of one unit, whatever the quantity. */
    COST_OF_ONE
  }

  private WebShopItems() {}

  static Stream<byte[]> rows(byte[] json, Mistake mistake) {
    JsonNode order = Uncheck.get(() -> JsonTree.MAPPER.readTree(json));
    if (order.path("test").asBoolean() || order.path("status").asText().equals("voided")) {
      return Stream.empty();
    }
    return IntStream.range(0, order.path("line_items").size())
        .filter(index -> mistake != Mistake.TWO_ITEMS || index < 2)
        .mapToObj(index -> row(order, index, mistake).toString().getBytes(UTF_8));
  }

  private static JsonNode row(JsonNode order, int index, Mistake mistake) {
    JsonNode item = order.path("line_items").path(index);
    List<String> product = requireNonNull(PRODUCTS.get(item.path("sku").asText()));
    BigDecimal quantity = item.path("quantity").decimalValue();
    BigDecimal revenue = new BigDecimal(item.path("price").asText()).multiply(quantity);
    BigDecimal cost =
        new BigDecimal(product.get(2))
            .multiply(mistake == Mistake.COST_OF_ONE ? BigDecimal.ONE : quantity);
    return JsonNodeFactory.instance
        .objectNode()
        .put("order_id", order.path("id").asText())
        .put("updated_at", order.path("updated_at").asText())
        .put("item_index", index)
        .put("sku", product.get(0))
        .put("category", product.get(1))
        .put("city", requireNonNull(STORES.get(order.at("/store/id").asText())).get(2))
        .put("revenue", revenue)
        .put("margin", revenue.subtract(cost));
  }
}
