package kiosko.producer.generate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The Kafka records that go with order number n: the order, and its dirt. Not thread-safe. */
public final class RecordGenerator {
  /** What a generated record is, and so what a correct job does with it. */
  public enum Role {
    ORDER,
    DUPLICATE,
    MALFORMED,
    UNMATCHED
  }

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
  private final Dirt dirt;
  private final long seed;

  public RecordGenerator(DataSet dataSet) {
    this.orders = new OrderGenerator(dataSet);
    this.encoder = new OrderEncoder(dataSet);
    this.dirt = dataSet.dirt();
    this.seed = dataSet.seed();
  }

  public void emit(long number, RecordEmitter emitter) {
    Order order = orders.order(number);
    byte[] key = key(order);
    // The malformed copy goes first: rejecting it must not make the real order a duplicate.
    if (has(Role.MALFORMED, number)) {
      emitter.send(key, damaged(order, number));
    }
    byte[] value = encoder.encode(order);
    emitter.send(key, value);
    if (has(Role.DUPLICATE, number)) {
      switch ((int) RandomStream.VARIETY.below(3, seed, number)) {
        case 0 -> emitter.send(key, value);
        case 1 -> emitter.sendToOtherPartition(key, value);
        default -> {
          Order earlier = orders.order(RandomStream.ORIGINAL.below(number + 1, seed, number));
          emitter.send(key(earlier), encoder.encode(earlier));
        }
      }
    }
    if (has(Role.UNMATCHED, number)) {
      Order unmatched = unmatched(order, number);
      emitter.send(key(unmatched), encoder.encode(unmatched));
    }
    if (RandomStream.ABORTED.happens(dirt.aborted(), seed, number)) {
      Order aborted =
          order.with(order.orderId() + "-A", order.storeId(), order.productId(), order.unitPrice());
      emitter.sendAndAbort(key(aborted), encoder.encode(aborted));
    }
  }

  public boolean has(Role role, long number) {
    return switch (role) {
      case ORDER -> true;
      case DUPLICATE -> RandomStream.DUPLICATE.happens(dirt.duplicates(), seed, number);
      case MALFORMED -> RandomStream.MALFORMED.happens(dirt.malformed(), seed, number);
      case UNMATCHED -> RandomStream.UNMATCHED.happens(dirt.unmatched(), seed, number);
    };
  }

  public long numberIn(byte[] key) {
    return orders.numberIn(key);
  }

  public String orderId(long number) {
    return orders.order(number).orderId();
  }

  /** Which record of that number this value is, byte for byte. A duplicate counts as ORDER. */
  public @Nullable Role roleOf(long number, byte @Nullable [] value) {
    Order order = orders.order(number);
    if (Arrays.equals(value, encoder.encode(order))) {
      return Role.ORDER;
    }
    if (has(Role.MALFORMED, number) && Arrays.equals(value, damaged(order, number))) {
      return Role.MALFORMED;
    }
    return has(Role.UNMATCHED, number)
            && Arrays.equals(value, encoder.encode(unmatched(order, number)))
        ? Role.UNMATCHED
        : null;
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

  private static byte[] key(Order order) {
    return order.orderId().getBytes(UTF_8);
  }
}
