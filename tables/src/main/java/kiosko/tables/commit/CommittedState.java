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
    PendingRetry retry)
    implements Serializable {
  public CommittedState with(ConsumedOffsets newCoverage) {
    return new CommittedState(newCoverage, dimensionsVersion, counts, window, retry);
  }

  public CommittedState with(DuplicateWindow newWindow) {
    return new CommittedState(consumed, dimensionsVersion, counts, newWindow, retry);
  }
}
