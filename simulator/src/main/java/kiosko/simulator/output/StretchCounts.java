package kiosko.simulator.output;

import static java.util.Comparator.comparingLong;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Counts the rows, the losses and the extra copies in each stretch of the input. */
final class StretchCounts {
  private final long[] rows;
  private final long[] lost;
  private final long[] doubled;

  /** Extra copies of resent orders, by the stretches of the original and of the resend. */
  private final Map<List<Integer>, Long> doubledInEither = new HashMap<>();

  /** By slot, the stretch of a doubled order whose resend is still to be seen. */
  private final Map<Integer, Integer> originals = new HashMap<>();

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

  /**
   * A row that has extra copies, and that the producer sent again: the job may have doubled either
   * record.
   */
  void addResentRow(int stretch, int slot) {
    rows[stretch]++;
    originals.put(slot, stretch);
  }

  void addResend(int stretch, int slot, long extraCopies) {
    Integer original = originals.remove(slot);
    if (original != null) {
      doubledInEither.merge(List.of(original, stretch), extraCopies, Long::sum);
    }
  }

  /**
   * Of two stretches that may have doubled an order, the one that doubled more others gets the
   * blame.
   */
  List<Damage.InStretch> damage(boolean withLosses) {
    long[] all = doubled.clone();
    doubledInEither.forEach(
        (either, copies) ->
            all[Collections.max(either, comparingLong(stretch -> doubled[stretch]))] += copies);
    return IntStream.range(0, rows.length)
        .mapToObj(i -> new Damage.InStretch(rows[i], withLosses ? lost[i] : 0, all[i]))
        .toList();
  }
}
