package kiosko.bench.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import kiosko.bench.peer.StreamsOrder;

/** One of Kiosko's own orders, joined to its store. */
record EnrichedOrder(
    String orderId,
    String storeId,
    int quantity,
    String city,
    BigDecimal revenue,
    Instant orderTs) {
  private static final Map<String, List<String>> STORES = Clients.dimension("dim_store.csv");

  static EnrichedOrder of(byte[] avro) {
    StreamsOrder order = StreamsOrder.decode(avro);
    BigDecimal revenue =
        BigDecimal.valueOf(order.price()).multiply(BigDecimal.valueOf(order.quantity()));
    return new EnrichedOrder(
        order.id(),
        order.store(),
        order.quantity(),
        requireNonNull(STORES.get(order.store())).get(2),
        revenue,
        Instant.ofEpochMilli(order.time()));
  }

  EnrichedOrder withRevenue(BigDecimal other) {
    return new EnrichedOrder(orderId, storeId, quantity, city, other, orderTs);
  }

  byte[] json() {
    return JsonNodeFactory.instance
        .objectNode()
        .put("order_id", orderId)
        .put("store_id", storeId)
        .put("quantity", quantity)
        .put("city", city)
        .put("revenue", revenue)
        .put("order_ts", orderTs.toEpochMilli())
        .toString()
        .getBytes(UTF_8);
  }
}
