package kiosko.producer.generate;

import static kiosko.core.failure.Setting.PRODUCTS;
import static kiosko.core.failure.Setting.SKEW;
import static kiosko.core.failure.Setting.STORES;

import com.google.common.base.Strings;
import java.io.Serializable;
import kiosko.core.Limits;
import kiosko.core.failure.RefusedException;

/**
 * The stores and products that orders are for.
 *
 * @param skew Zipf's exponent; at zero all are equally likely
 */
public record Catalog(int stores, int products, double skew) implements Serializable {
  /** The built-in dimensions, whose stores take 16, 13 and 11 of every 40 orders. */
  public static final Catalog KIOSKO = new Catalog(3, 4, 0);

  private static final int[] LIST_PRICE_CENTS = {100, 250, 150, 990};

  public Catalog {
    if (Math.min(stores, products) < 1 || Math.max(stores, products) > Limits.MAX_DIMENSION_ROWS) {
      throw new RefusedException(
          "%s and %s must be from 1 to %,d.", STORES, PRODUCTS, Limits.MAX_DIMENSION_ROWS);
    }
    if (!(skew >= 0 && skew <= 10)) {
      throw new RefusedException("%s must be from 0 to 10.", SKEW);
    }
  }

  static String storeId(int store) {
    return "S" + Strings.padStart(Integer.toString(store + 1), 2, '0');
  }

  static String productId(int product) {
    return "P" + Strings.padStart(Integer.toString(product + 1), 3, '0');
  }

  static int listPriceCents(int product) {
    return LIST_PRICE_CENTS[product % LIST_PRICE_CENTS.length]
        + product / LIST_PRICE_CENTS.length % 400 * 5;
  }
}
