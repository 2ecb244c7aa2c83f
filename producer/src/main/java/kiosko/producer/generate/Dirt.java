package kiosko.producer.generate;

import java.io.Serializable;

/**
 * The share of orders that bring each kind of trouble. A late order is an order like any other. The
 * rest are extra records beside the orders, so that N orders always give N enriched rows.
 */
public record Dirt(
    double duplicates, double malformed, double unmatched, double late, double aborted)
    implements Serializable {
  public static final Dirt NONE = new Dirt(0, 0, 0, 0, 0);
}
