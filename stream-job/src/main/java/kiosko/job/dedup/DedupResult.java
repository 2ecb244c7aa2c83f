package kiosko.job.dedup;

import java.io.Serializable;
import java.util.BitSet;
import java.util.stream.IntStream;
import kiosko.schemas.outcome.Reason;
import org.jspecify.annotations.Nullable;

/** The orders of a {@link FingerprintBatch}, by their index in it, whose ids were already taken. */
final class DedupResult implements Serializable {
  private final BitSet repeated = new BitSet(0);
  private final BitSet conflicting = new BitSet(0);

  void reject(int order, Reason reason) {
    repeated.set(order);
    conflicting.set(order, reason == Reason.CONFLICT);
  }

  /** Null if the order is to be enriched. */
  @Nullable Reason of(int order) {
    if (!repeated.get(order)) {
      return null;
    }
    return conflicting.get(order) ? Reason.CONFLICT : Reason.DUPLICATE;
  }

  int duplicates() {
    return repeated.cardinality() - conflicts();
  }

  int conflicts() {
    return conflicting.cardinality();
  }

  IntStream conflictingOrders() {
    return conflicting.stream();
  }

  boolean isEmpty() {
    return repeated.isEmpty();
  }
}
