package kiosko.job.dedup;

import kiosko.schemas.outcome.Reason;
import org.jspecify.annotations.Nullable;

/** What became of each order of a {@link FingerprintBatch} when it claimed its id. */
public final class DedupResult {
  private static final byte DUPLICATE = 1;
  private static final byte CONFLICT = 2;
  private static final byte KNOWN = 3;

  private final byte[] codes;

  DedupResult(byte[] codes) {
    this.codes = codes;
  }

  byte[] codes() {
    return codes;
  }

  void reject(int order, boolean sameFields) {
    codes[order] = sameFields ? DUPLICATE : CONFLICT;
  }

  /** It is accepted, and the index had no need to store it. */
  void acceptKnown(int order) {
    codes[order] = KNOWN;
  }

  boolean isStored(int order) {
    return codes[order] == 0;
  }

  /** Null if the order is to be enriched. */
  public @Nullable Reason of(int order) {
    return switch (codes[order]) {
      case DUPLICATE -> Reason.DUPLICATE;
      case CONFLICT -> Reason.CONFLICT;
      default -> null;
    };
  }
}
