package kiosko.job.batch;

import static java.util.Comparator.comparingInt;

import java.io.Serializable;
import java.util.Comparator;
import kiosko.job.duplicate.Prints;
import org.jspecify.annotations.Nullable;

/**
 * What the driver needs to know of a {@link Page}.
 *
 * @param prints of the rows that are neither malformed nor unmatched
 */
record PageSummary(
    PageKey key,
    Prints prints,
    int malformed,
    int unmatched,
    @Nullable String firstProblem,
    SendTimes sent)
    implements Serializable {
  /** Pages in this order have their records in the order of partition and offset. */
  record PageKey(int partition, long firstOffset) implements Serializable {
    static final Comparator<PageKey> ORDER =
        comparingInt(PageKey::partition).thenComparingLong(PageKey::firstOffset);
  }
}
