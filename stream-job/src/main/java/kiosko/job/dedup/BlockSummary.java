package kiosko.job.dedup;

import static java.util.Comparator.comparingInt;

import java.io.Serializable;
import java.util.Comparator;
import kiosko.job.metrics.SendTimes;
import org.jspecify.annotations.Nullable;

/**
 * What the driver needs to know of a {@link RowBlock}.
 *
 * @param fingerprints of the rows that are neither malformed nor unmatched
 * @param tombstones those of the malformed that have no value
 * @param bytes the memory that the block takes
 * @param stoppedAt the offset after this block, if its partition was read no further for lack of
 *     memory
 */
record BlockSummary(
    BlockKey key,
    FingerprintBatch fingerprints,
    int malformed,
    int tombstones,
    int unmatched,
    @Nullable String firstProblem,
    SendTimes sent,
    int bytes,
    @Nullable Long stoppedAt)
    implements Serializable {
  /** Blocks in this order have their records in the order of partition and offset. */
  record BlockKey(int partition, long firstOffset) implements Serializable {
    static final Comparator<BlockKey> ORDER =
        comparingInt(BlockKey::partition).thenComparingLong(BlockKey::firstOffset);
  }
}
