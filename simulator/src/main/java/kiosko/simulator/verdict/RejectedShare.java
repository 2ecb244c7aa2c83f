package kiosko.simulator.verdict;

import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.Pipeline;

/**
 * The malformed and unmatched records, as a share of all that the tables hold. Tombstones and
 * legacy rejects are in neither figure.
 *
 * @param limit the pipeline's {@code max_rejected}
 */
public record RejectedShare(long malformed, long unmatched, long records, double limit) {
  public static RejectedShare of(Counts counts, Caveats caveats) {
    Counts legacy = caveats.legacyRejects();
    return new RejectedShare(
        counts.malformed() - legacy.malformed() - caveats.tombstones(),
        counts.unmatched() - legacy.unmatched(),
        counts.stored() - legacy.stored() - caveats.tombstones(),
        caveats.maxRejected());
  }

  public long rejected() {
    return malformed + unmatched;
  }

  public double share() {
    return records == 0 ? 0 : (double) rejected() / (double) records;
  }

  /** Whether so many are rejected that the totals mean little. */
  public boolean isTooHigh() {
    return (records >= Pipeline.MIN_RECORDS_FOR_A_SHARE && share() > limit)
        || (records >= Pipeline.MIN_RECORDS_FOR_ALL && rejected() == records);
  }
}
