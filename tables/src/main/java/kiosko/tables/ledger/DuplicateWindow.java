package kiosko.tables.ledger;

import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The commits whose ids are remembered: enough of the latest to hold {@code orders} orders. They
 * are forgotten a generation at a time. Being stored, the window is the same after a restart.
 *
 * @param smallestEver no id is in {@code enriched} twice with fewer orders than this between
 * @param generations oldest first; new ids join the last
 */
public record DuplicateWindow(long orders, long smallestEver, List<Generation> generations)
    implements Serializable {
  public static final long DEFAULT_ORDERS = 100_000_000;

  private static final int GENERATIONS = 8;

  /** The commits from {@code firstSequence} up to the next generation's. */
  public record Generation(long number, long firstSequence, long orders) implements Serializable {}

  public static DuplicateWindow empty(long orders) {
    return new DuplicateWindow(orders, orders, List.of(new Generation(0, 0, 0)));
  }

  public DuplicateWindow resized(long newOrders) {
    return new DuplicateWindow(newOrders, Math.min(smallestEver, newOrders), generations);
  }

  public Generation current() {
    return generations.get(generations.size() - 1);
  }

  public long remembered() {
    return generations.stream().mapToLong(Generation::orders).sum();
  }

  /** The window once the commit of that sequence number has enriched so many orders. */
  public DuplicateWindow after(long sequence, long enriched) {
    Deque<Generation> next = new ArrayDeque<>(generations);
    Generation last = next.removeLast();
    next.add(new Generation(last.number, last.firstSequence, last.orders + enriched));
    if (last.orders + enriched > orders / GENERATIONS) {
      next.add(new Generation(last.number + 1, sequence + 1, 0));
    }
    for (long kept = remembered() + enriched; kept - next.getFirst().orders >= orders; ) {
      kept -= next.removeFirst().orders;
    }
    return new DuplicateWindow(orders, smallestEver, List.copyOf(next));
  }
}
