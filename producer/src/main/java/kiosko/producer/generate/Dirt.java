package kiosko.producer.generate;

import java.io.Serializable;

/**
 * The share of orders that get each kind of defect. A late order only has an older time. The other
 * kinds are extra records beside the orders, so that N orders always give N enriched rows.
 */
public record Dirt(
    double duplicates, double malformed, double unmatched, double late, double aborted)
    implements Serializable {
  public static final Dirt NONE = new Dirt(0, 0, 0, 0, 0);
}
