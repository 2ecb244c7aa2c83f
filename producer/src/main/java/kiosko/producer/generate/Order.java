package kiosko.producer.generate;

/** One generated order. {@code orderTs} is in milliseconds. */
public record Order(
    String orderId,
    int franchiseId,
    String storeId,
    String productId,
    int quantity,
    double unitPrice,
    long orderTs) {

  public Order with(String otherId, String otherStore, String otherProduct, double otherPrice) {
    return new Order(otherId, franchiseId, otherStore, otherProduct, quantity, otherPrice, orderTs);
  }
}
