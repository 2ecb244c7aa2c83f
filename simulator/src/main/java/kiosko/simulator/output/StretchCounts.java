package kiosko.simulator.output;

import static java.util.Comparator.comparingLong;

import com.google.common.collect.Lists;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Counts the rows, the losses and the extra copies in each stretch of the input. */
final class StretchCounts {
  /** The job may have doubled the record in any of these stretches. */
  private record Resent(int extraCopies, List<Integer> stretches) {}

  private final long[] rows;
  private final long[] lost;
  private final long[] doubled;

  /** By slot, the doubled orders that the producer sent more than once. */
  private final Map<Integer, Resent> resent = new HashMap<>();

  StretchCounts(int stretches) {
    this.rows = new long[stretches];
    this.lost = new long[stretches];
    this.doubled = new long[stretches];
  }

  void addRow(int stretch, long extraCopies) {
    rows[stretch]++;
    doubled[stretch] += extraCopies;
  }

  void addLost(int stretch) {
    lost[stretch]++;
  }

  /** The first record of a row that has extra copies, and that the producer sent again. */
  void addResentRow(int stretch, int slot, int extraCopies) {
    rows[stretch]++;
    resent.put(slot, new Resent(extraCopies, Lists.newArrayList(stretch)));
  }

  void addResend(int stretch, int slot) {
    Optional.ofNullable(resent.get(slot)).ifPresent(order -> order.stretches.add(stretch));
  }

  /**
   * Of the stretches that may have doubled an order, the one that doubled the most others gets the
   * blame.
   */
  List<Damage.InStretch> damage(boolean withLosses) {
    long[] all = doubled.clone();
    for (Resent order : resent.values()) {
      all[Collections.max(order.stretches, comparingLong(stretch -> doubled[stretch]))] +=
          order.extraCopies;
    }
    return IntStream.range(0, rows.length)
        .mapToObj(i -> new Damage.InStretch(rows[i], withLosses ? lost[i] : 0, all[i]))
        .toList();
  }
}
