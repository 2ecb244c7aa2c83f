package kiosko.producer.generate;

import java.util.Arrays;
import java.util.List;
import kiosko.producer.generate.OrderSeries.Generated;
import kiosko.producer.generate.RecordGenerator.Role;
import org.jspecify.annotations.Nullable;

/** Kiosko's own orders, in the data set's format. */
final class KioskOrders implements OrderSeries {
  private enum Damage {
    TRUNCATED,
    TRAILING_BYTES,
    EMPTY,
    TOMBSTONE,
    HUGE_LENGTH,
    NAN_PRICE
  }

  private static final Damage[] DAMAGES = Damage.values();

  private final OrderGenerator orders;
  private final OrderEncoder encoder;
  private final long seed;

  KioskOrders(DataSet dataSet, OrderGenerator orders) {
    this.orders = orders;
    this.encoder = new OrderEncoder(dataSet);
    this.seed = dataSet.seed();
  }

  @Override
  public List<Role> roles() {
    return List.of(Role.ORDER, Role.DUPLICATE, Role.MALFORMED, Role.UNMATCHED);
  }

  @Override
  public Generated record(Role role, long number) {
    Order order = orders.order(number);
    return role == Role.MALFORMED
        ? new Generated(order.orderId(), damaged(order, number))
        : encoded(role == Role.UNMATCHED ? unmatched(order, number) : order);
  }

  @Override
  public Generated aborted(long number) {
    Order order = orders.order(number);
    return encoded(
        order.with(order.orderId() + "-A", order.storeId(), order.productId(), order.unitPrice()));
  }

  @Override
  public boolean has(Role role, long number) {
    return false;
  }

  @Override
  public int rowsOf(Role role, long number) {
    return 1;
  }

  private Generated encoded(Order order) {
    return new Generated(order.orderId(), encoder.encode(order));
  }

  private Order unmatched(Order order, long number) {
    boolean store = RandomStream.VARIETY.below(4, seed, number) > 0;
    return order.with(
        order.orderId() + "-U",
        store ? OrderGenerator.UNKNOWN_STORE : order.storeId(),
        store ? order.productId() : OrderGenerator.UNKNOWN_PRODUCT,
        order.unitPrice());
  }

  private byte @Nullable [] damaged(Order order, long number) {
    byte[] whole = encoder.encode(order);
    return switch (DAMAGES[(int) RandomStream.VARIETY.below(DAMAGES.length, seed, number)]) {
      case TRUNCATED -> Arrays.copyOf(whole, whole.length / 2);
      case TRAILING_BYTES -> Arrays.copyOf(whole, whole.length + 3);
      case EMPTY -> new byte[0];
      case TOMBSTONE -> null;
      case HUGE_LENGTH -> encoder.encodeWithHugeLength(order);
      case NAN_PRICE ->
          encoder.encode(
              order.with(order.orderId(), order.storeId(), order.productId(), Double.NaN));
    };
  }
}
