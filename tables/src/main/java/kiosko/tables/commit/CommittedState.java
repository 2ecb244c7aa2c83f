package kiosko.tables.commit;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.Serializable;
import kiosko.schemas.outcome.Counts;

/**
 * Everything but the rows that the job needs in order to resume.
 *
 * @param awaitingRetry the unmatched records that have yet to be tried with these dimensions
 */
public record CommittedState(
    @JsonProperty("coverage") ConsumedOffsets consumed,
    int dimensionsVersion,
    Counts counts,
    DuplicateWindow window,
    long awaitingRetry)
    implements Serializable {
  public CommittedState with(ConsumedOffsets newCoverage) {
    return new CommittedState(newCoverage, dimensionsVersion, counts, window, awaitingRetry);
  }

  public CommittedState with(DuplicateWindow newWindow) {
    return new CommittedState(consumed, dimensionsVersion, counts, newWindow, awaitingRetry);
  }
}
