package kiosko.tables.commit;

import static com.google.common.base.Preconditions.checkArgument;

import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;

/**
 * The commits whose ids are remembered: all, or enough of the latest to hold {@link #orders}
 * orders. Ids are forgotten a generation at a time. The window is stored, so a restart does not
 * change it.
 *
 * @param sizes each size that the window has had, oldest first
 * @param generations oldest first; new ids join the last
 */
public record DuplicateWindow(List<Size> sizes, List<Generation> generations)
    implements Serializable {
  public static final long UNLIMITED = Long.MAX_VALUE;

  /** A generation is closed once it holds more than this part of the window. */
  private static final int GENERATIONS = 8;

  private static final int MAX_SIZES = 16;

  /**
   * The window's size from the commit {@code firstSequence} up to the next size's.
   *
   * @param chosen whether the user set it, and so accepted that older ids are forgotten. Earlier
   *     releases had a limited one by default
   */
  public record Size(long firstSequence, long orders, boolean chosen) implements Serializable {}

  /** The commits from {@code firstSequence} up to the next generation's. */
  public record Generation(long number, long firstSequence, long orders) implements Serializable {}

  public DuplicateWindow {
    checkArgument(!sizes.isEmpty() && !generations.isEmpty(), "the duplicate window is empty");
    checkArgument(sizes.get(sizes.size() - 1).orders() > 0, "the duplicate window has no size");
  }

  public static DuplicateWindow empty(long orders) {
    return empty(List.of(new Size(0, orders, orders != UNLIMITED)));
  }

  public static DuplicateWindow empty(List<Size> sizes) {
    return new DuplicateWindow(sizes, List.of(new Generation(0, 0, 0)));
  }

  public Size size() {
    return sizes.get(sizes.size() - 1);
  }

  public long orders() {
    return size().orders();
  }

  public boolean forgets() {
    return orders() != UNLIMITED;
  }

  /** The generation that holds that commit; empty if it is forgotten. */
  public Optional<Generation> generationOf(long sequence) {
    return generations.stream()
        .filter(generation -> generation.firstSequence <= sequence)
        .reduce((earlier, later) -> later);
  }

  /** The size under which that commit's orders were deduplicated. */
  public Size sizeAt(long sequence) {
    return sizes.stream()
        .filter(size -> size.firstSequence() <= sequence)
        .reduce(sizes.get(0), (earlier, later) -> later);
  }

  /** The same generations, under another size from now on. */
  public DuplicateWindow resized(Size next) {
    if (next.orders() == orders() && next.chosen() == size().chosen()) {
      return this;
    }
    List<Size> all = new ArrayList<>(sizes);
    all.add(next);
    // Every commit stores this list, so it is bounded: old neighbours merge, keeping the smaller.
    for (int i = 0; all.size() > MAX_SIZES && i + 2 < all.size(); i++) {
      Size older = all.get(i);
      if (older.chosen() == all.get(i + 1).chosen() && all.get(i + 1).orders() != UNLIMITED) {
        long smaller = Math.min(older.orders(), all.remove(i + 1).orders());
        all.set(i, new Size(older.firstSequence(), smaller, older.chosen()));
      }
    }
    return new DuplicateWindow(List.copyOf(all), generations);
  }

  /** The window that these commits would have left, had it always had its present size. */
  public DuplicateWindow refilled(SortedMap<Long, Long> ordersByCommit) {
    DuplicateWindow window = empty(sizes);
    for (Map.Entry<Long, Long> commit : ordersByCommit.entrySet()) {
      window = window.after(commit.getKey(), commit.getValue());
    }
    return window;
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
    if (last.orders + enriched > orders() / GENERATIONS) {
      next.add(new Generation(last.number + 1, sequence + 1, 0));
    }
    for (long kept = remembered() + enriched; kept - next.getFirst().orders >= orders(); ) {
      kept -= next.removeFirst().orders;
    }
    return new DuplicateWindow(sizes, List.copyOf(next));
  }
}
