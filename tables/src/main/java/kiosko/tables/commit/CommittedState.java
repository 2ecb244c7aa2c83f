package kiosko.tables.commit;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.Serializable;
import kiosko.schemas.outcome.Counts;

/** Everything but the rows that the job needs in order to resume. */
public record CommittedState(
    @JsonProperty("coverage") ConsumedOffsets consumed,
    int dimensionsVersion,
    Counts counts,
    DuplicateWindow window,
    PendingRetry retry,
    Corrections corrections)
    implements Serializable {
  /** Of tables that were never corrected. */
  public CommittedState(
      ConsumedOffsets consumed,
      int dimensionsVersion,
      Counts counts,
      DuplicateWindow window,
      PendingRetry retry) {
    this(consumed, dimensionsVersion, counts, window, retry, Corrections.NONE);
  }

  /** The rows that a follower must have taken in: each that was added, and each restatement. */
  public long rowsToFollow() {
    return counts.rows() + corrections.revisedRows();
  }

  public CommittedState with(ConsumedOffsets newConsumed) {
    return new CommittedState(newConsumed, dimensionsVersion, counts, window, retry, corrections);
  }

  public CommittedState withDimensions(int version, PendingRetry newRetry) {
    return new CommittedState(consumed, version, counts, window, newRetry, corrections);
  }

  public CommittedState with(Counts newCounts) {
    return new CommittedState(consumed, dimensionsVersion, newCounts, window, retry, corrections);
  }

  public CommittedState with(DuplicateWindow newWindow) {
    return new CommittedState(consumed, dimensionsVersion, counts, newWindow, retry, corrections);
  }

  public CommittedState with(Corrections newCorrections) {
    return new CommittedState(consumed, dimensionsVersion, counts, window, retry, newCorrections);
  }
}
