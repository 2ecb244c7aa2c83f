package kiosko.producer.generate;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import kiosko.producer.generate.OrderSeries.Generated;
import org.jspecify.annotations.Nullable;

/**
 * The Kafka records of step n: order number n, its dirt, and changes to earlier orders. Not
 * thread-safe.
 */
public final class RecordGenerator {
  /** What a generated record is, and so what a correct job does with it. */
  public enum Role {
    /** The first version of an order to arrive, or its only one. */
    ORDER(0),
    DUPLICATE(0),
    MALFORMED(0),
    UNMATCHED(0),
    FILTERED(0),
    /** The second version to arrive: mostly in the same batch. */
    CHANGE(20),
    /** The third: mostly in a later one. */
    LAST_CHANGE(3000);

    private final int delay;

    Role(int delay) {
      this.delay = delay;
    }

    /** How many steps after its order it is sent. */
    public int delay() {
      return delay;
    }
  }

  private final OrderGenerator orders;
  private final OrderSeries series;
  private final List<Role> roles;
  private final Role[] extras;
  private final Dirt dirt;
  private final long seed;

  public RecordGenerator(DataSet dataSet) {
    this.orders = new OrderGenerator(dataSet);
    this.series =
        dataSet.kind() == DataSet.Kind.WEBSHOP
            ? new WebShopOrders(dataSet, orders)
            : new KioskOrders(dataSet, orders);
    this.roles = series.roles();
    this.extras =
        roles.stream()
            .filter(role -> !Set.of(Role.ORDER, Role.DUPLICATE, Role.MALFORMED).contains(role))
            .toArray(Role[]::new);
    this.dirt = dataSet.dirt();
    this.seed = dataSet.seed();
  }

  public void emit(long step, RecordEmitter emitter) {
    // The malformed copy goes first: rejecting it must not make the real order a duplicate.
    if (has(Role.MALFORMED, step)) {
      send(series.record(Role.MALFORMED, step), emitter);
    }
    Generated order = series.record(Role.ORDER, step);
    send(order, emitter);
    if (has(Role.DUPLICATE, step)) {
      switch ((int) RandomStream.VARIETY.below(3, seed, step)) {
        case 0 -> send(order, emitter);
        case 1 -> emitter.sendToOtherPartition(order.key(), requireNonNull(order.value()));
        default ->
            send(
                series.record(Role.ORDER, RandomStream.ORIGINAL.below(step + 1, seed, step)),
                emitter);
      }
    }
    for (Role role : extras) {
      if (has(role, step)) {
        send(series.record(role, step - role.delay), emitter);
      }
    }
    if (RandomStream.ABORTED.happens(dirt.aborted(), seed, step)) {
      Generated aborted = series.aborted(step);
      emitter.sendAndAbort(aborted.key(), requireNonNull(aborted.value()));
    }
  }

  /** The roles that this data set's records can have. */
  public List<Role> roles() {
    return roles;
  }

  /** Whether the step sends a record in one of the {@link #roles}. */
  public boolean has(Role role, long step) {
    return switch (role) {
      case ORDER -> true;
      case DUPLICATE -> RandomStream.DUPLICATE.happens(dirt.duplicates(), seed, step);
      case MALFORMED -> RandomStream.MALFORMED.happens(dirt.malformed(), seed, step);
      case UNMATCHED -> RandomStream.UNMATCHED.happens(dirt.unmatched(), seed, step);
      case FILTERED, CHANGE, LAST_CHANGE ->
          step >= role.delay && series.has(role, step - role.delay);
    };
  }

  /** The rows of {@code enriched} that such a record gives. */
  public int rowsOf(Role role, long step) {
    return role == Role.ORDER || role.delay > 0 ? series.rowsOf(role, step - role.delay) : 0;
  }

  public long numberIn(ByteBuffer key) {
    return orders.numberIn(key);
  }

  public String orderId(long number) {
    return orders.order(number).orderId();
  }

  /** Which record of that order this value is, byte for byte. A duplicate counts as ORDER. */
  public @Nullable Role roleOf(long number, @Nullable ByteBuffer value) {
    for (int i = 0; i < roles.size(); i++) {
      Role role = roles.get(i);
      if (role != Role.DUPLICATE
          && has(role, number + role.delay)
          && isEqual(value, series.record(role, number).value())) {
        return role;
      }
    }
    return null;
  }

  private static boolean isEqual(@Nullable ByteBuffer found, byte @Nullable [] expected) {
    if (found == null || expected == null) {
      return found == null && expected == null;
    }
    int start = found.arrayOffset() + found.position();
    return Arrays.equals(
        found.array(), start, start + found.remaining(), expected, 0, expected.length);
  }

  private static void send(Generated record, RecordEmitter emitter) {
    emitter.send(record.key(), record.value());
  }
}
