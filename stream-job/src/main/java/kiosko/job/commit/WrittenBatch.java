package kiosko.job.commit;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import kiosko.job.dedup.OrderDigest;
import kiosko.job.metrics.BatchPreview;
import kiosko.job.metrics.SendTimes;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.delta.DataFile;
import org.jspecify.annotations.Nullable;

/**
 * What the tasks of a batch have written, not yet committed.
 *
 * @param conflicts those that are counted but not yet in a file, since their detail is incomplete
 * @param tombstones those of the malformed that have no value
 * @param firstProblem that of a malformed record other than a tombstone
 * @param truncate where some record says that its table was emptied
 * @param bytes of the records' keys and values
 */
record WrittenBatch(
    List<DataFile> enriched,
    List<DataFile> rejected,
    List<Conflict> conflicts,
    Counts counts,
    long tombstones,
    @Nullable String firstProblem,
    @Nullable String truncate,
    long bytes,
    List<SendTimes> sent,
    BatchPreview preview)
    implements Serializable {
  static final WrittenBatch NOTHING =
      new WrittenBatch(
          List.of(),
          List.of(),
          List.of(),
          Counts.ZERO,
          0,
          null,
          null,
          0,
          List.of(),
          BatchPreview.NOTHING);

  record Conflict(Rejection rejection, long id, OrderDigest digest) implements Serializable {}

  WrittenBatch plus(WrittenBatch later) {
    return new WrittenBatch(
        concat(enriched, later.enriched),
        concat(rejected, later.rejected),
        concat(conflicts, later.conflicts),
        counts.plus(later.counts),
        tombstones + later.tombstones,
        firstProblem != null ? firstProblem : later.firstProblem,
        truncate != null ? truncate : later.truncate,
        bytes + later.bytes,
        concat(sent, later.sent),
        preview.plus(later.preview));
  }

  private static <T> List<T> concat(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
