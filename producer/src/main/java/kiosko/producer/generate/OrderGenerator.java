package kiosko.producer.generate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.stream.IntStream;
import kiosko.producer.generate.DataSet.ClockAnchor;

/** Order number n as a pure function of the data set and n. */
public final class OrderGenerator {
  static final String UNKNOWN_STORE = "S00";
  static final String UNKNOWN_PRODUCT = "P000";

  private static final int ORDERS_PER_FRANCHISE = 40;
  private static final int ID_DIGITS = 8;
  private static final long FIRST_LONGER_ID = 100_000_000;
  private static final long WEEK_START = Instant.parse("2026-01-05T00:00:00Z").toEpochMilli();
  private static final long WEEK = Duration.ofDays(7).toMillis();
  private static final long HOUR = Duration.ofHours(1).toMillis();
  private static final long YEAR = Duration.ofDays(365).toMillis();

  private final DataSet dataSet;
  private final long seed;
  private final byte[] idPrefix;
  private final boolean fixedShares;
  private final Zipf stores;
  private final Zipf products;
  private final String[] storeIds;
  private final String[] productIds;

  public OrderGenerator(DataSet dataSet) {
    Catalog catalog = dataSet.catalog();
    this.dataSet = dataSet;
    this.seed = dataSet.seed();
    this.idPrefix = ("ORD-" + seed + "-").getBytes(ISO_8859_1);
    this.fixedShares = catalog.equals(Catalog.KIOSKO);
    this.stores = new Zipf(catalog.stores(), catalog.skew());
    this.products = new Zipf(catalog.products(), catalog.skew());
    this.storeIds =
        IntStream.range(0, catalog.stores()).mapToObj(Catalog::storeId).toArray(String[]::new);
    this.productIds =
        IntStream.range(0, catalog.products()).mapToObj(Catalog::productId).toArray(String[]::new);
  }

  public Order order(long number) {
    long franchise = number / ORDERS_PER_FRANCHISE;
    int product = products.pick(RandomStream.PRODUCT.fraction(seed, number));
    long cents =
        Catalog.listPriceCents(product) + 10 * RandomStream.MARKUP.below(5, seed, franchise);
    return new Order(
        id(number),
        (int) (franchise % Integer.MAX_VALUE) + 1,
        storeIds[store(number, franchise)],
        productIds[product],
        1 + (int) RandomStream.QUANTITY.below(5, seed, number),
        cents / 100.0,
        time(number));
  }

  /** The order number in an id of this seed, ignoring any suffix; -1 for any other key. */
  public long numberIn(ByteBuffer key) {
    byte[] bytes = key.array();
    int start = key.arrayOffset() + key.position();
    int position = start + idPrefix.length;
    int end = start + key.remaining();
    if (position > end || !Arrays.equals(bytes, start, position, idPrefix, 0, idPrefix.length)) {
      return -1;
    }
    long number = 0;
    int limit = Math.min(end, position + 18);
    for (; position < limit && bytes[position] >= '0' && bytes[position] <= '9'; position++) {
      number = number * 10 + bytes[position] - '0';
    }
    return number;
  }

  private String id(long number) {
    int digits = number < FIRST_LONGER_ID ? ID_DIGITS : Long.toString(number).length();
    byte[] id = Arrays.copyOf(idPrefix, idPrefix.length + digits);
    long rest = number;
    for (int i = id.length - 1; i >= idPrefix.length; i--, rest /= 10) {
      id[i] = (byte) ('0' + rest % 10);
    }
    return new String(id, ISO_8859_1);
  }

  private int store(long number, long franchise) {
    if (!fixedShares) {
      return stores.pick(RandomStream.STORE.fraction(seed, number));
    }
    // 17 shares no factor with 40, so each franchise's orders take each of the 40 places once.
    long place =
        (number * 17 + RandomStream.STORE.below(ORDERS_PER_FRANCHISE, seed, franchise))
            % ORDERS_PER_FRANCHISE;
    return place < 16 ? 0 : place < 16 + 13 ? 1 : 2;
  }

  private long time(long number) {
    boolean late = RandomStream.LATE.happens(dataSet.dirt().late(), seed, number);
    long delay = late ? HOUR + RandomStream.TIME.below(YEAR, seed, number) : 0;
    for (int i = dataSet.clock().size() - 1; i >= 0; i--) {
      ClockAnchor anchor = dataSet.clock().get(i);
      if (anchor.firstOrder() <= number) {
        return anchor.epochMillis()
            + (long) (1000 * anchor.rateProfile().secondsUntil(number - anchor.firstOrder()))
            - delay;
      }
    }
    return late ? WEEK_START - delay : WEEK_START + RandomStream.TIME.below(WEEK, seed, number);
  }
}
