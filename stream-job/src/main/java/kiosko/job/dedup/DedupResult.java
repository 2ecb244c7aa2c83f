package kiosko.job.dedup;

import java.io.Serializable;
import java.util.BitSet;
import kiosko.schemas.outcome.Reason;
import org.jspecify.annotations.Nullable;

/** The orders, by their place among some {@link FingerprintBatch}, whose ids were already taken. */
public final class DedupResult implements Serializable {
  private final BitSet repeated = new BitSet(0);
  private final BitSet conflicting = new BitSet(0);

  void reject(int order, Reason reason) {
    repeated.set(order);
    conflicting.set(order, reason == Reason.CONFLICT);
  }

  /** Null if the order is to be enriched. */
  public @Nullable Reason of(int order) {
    if (!repeated.get(order)) {
      return null;
    }
    return conflicting.get(order) ? Reason.CONFLICT : Reason.DUPLICATE;
  }

  public int duplicates() {
    return repeated.cardinality() - conflicts();
  }

  public int conflicts() {
    return conflicting.cardinality();
  }

  public boolean isEmpty() {
    return repeated.isEmpty();
  }
}
