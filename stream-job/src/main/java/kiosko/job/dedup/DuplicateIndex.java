package kiosko.job.dedup;

import kiosko.job.dedup.FingerprintBatch.Rule;
import kiosko.tables.index.IdSet;

/**
 * Says which orders repeat an id, by the {@link Rule} of their fingerprints. An order claims its id
 * before it is committed, through {@link Claims}.
 */
public final class DuplicateIndex {
  private static final int READ_AHEAD = 64;

  private final IdSet ids;
  private final boolean forgets;

  @SuppressWarnings("UnusedVariable") // Storing it keeps the compiler from dropping the reads.
  private long readAhead;

  /** {@code forgets} says whether the ids have a window. */
  public DuplicateIndex(IdSet ids, boolean forgets) {
    this.ids = ids;
    this.forgets = forgets;
  }

  /** Lets each order claim its id, in order, and returns those that could not. */
  public DedupResult classify(FingerprintBatch fingerprints) {
    Rule rule = fingerprints.rule();
    DedupResult result = new DedupResult(new byte[fingerprints.size()]);
    for (int order = 0; order < fingerprints.size(); order++) {
      if (order % READ_AHEAD == 0) {
        readAhead(fingerprints, order);
      }
      long high = fingerprints.idHigh(order);
      int low = fingerprints.idLow(order);
      int content = fingerprints.content(order, 0);
      if (rule == Rule.MARK && content == FingerprintBatch.ASK) {
        if (ids.get(high, low) != IdSet.ABSENT) {
          result.reject(order, false);
        } else {
          result.acceptKnown(order);
        }
        continue;
      }
      long stored = ids.putIfAbsent(high, low, content);
      if (stored == IdSet.ABSENT) {
        continue;
      }
      boolean isSame = fingerprints.matches(order, (int) stored);
      if (isSame && (rule == Rule.IN_ONE_PARTITION || rule == Rule.MARK)) {
        // An order that keeps changing is never forgotten.
        if (forgets) {
          ids.renew(high, low, content);
        }
        result.acceptKnown(order);
      } else {
        result.reject(order, isSame);
      }
    }
    return result;
  }

  /** Undoes {@link #classify}. */
  void release(FingerprintBatch fingerprints, DedupResult result) {
    for (int order = 0; order < fingerprints.size(); order++) {
      if (result.isStored(order)) {
        ids.remove(fingerprints.idHigh(order), fingerprints.idLow(order));
      }
    }
  }

  /** Every lookup misses the cache. Reading some ahead lets the misses overlap. */
  private void readAhead(FingerprintBatch fingerprints, int from) {
    long read = 0;
    for (int order = from; order < Math.min(fingerprints.size(), from + READ_AHEAD); order++) {
      read ^= ids.touch(fingerprints.idHigh(order));
    }
    readAhead = read;
  }
}
