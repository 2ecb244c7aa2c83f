package kiosko.job.commit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.failure.Setting.OUT;
import static kiosko.core.failure.Setting.RETRY_REJECTED;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import java.util.Optional;
import java.util.Set;
import java.util.function.LongSupplier;
import kiosko.core.failure.RunFailedException;
import kiosko.core.text.Share;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;

/**
 * Stops the job before a broken upstream, or a wrong pipeline, drains into {@code rejected}.
 * Tombstones are a sign of neither, so it leaves them out of every count.
 */
final class RejectionGuard {
  private static final String RETRIED = "the %s retried records are";

  // A caught-up job's batches are small, so they are checked together until they make a large one.
  private Counts unchecked = Counts.ZERO;

  /**
   * {@code storedTombstones} scans the table, so it is called only if every record is malformed.
   */
  void check(
      Pipeline pipeline, Counts before, LongSupplier storedTombstones, WrittenBatch written) {
    Counts latest = lessMalformed(written.counts(), written.tombstones());
    Counts total = before.plus(latest);
    if (pipeline.maxRejected() < 1
        && latest.malformed() > 0
        && total.malformed() == total.records()
        && total.records() >= Pipeline.MIN_RECORDS_FOR_ALL) {
      long malformed = total.records() - storedTombstones.getAsLong();
      if (malformed >= Pipeline.MIN_RECORDS_FOR_ALL) {
        throw new RunFailedException(
            "Stopped before committing: the first %,d records are all malformed. The first: %s. Fix %s, and run again.",
            malformed, requireNonNull(written.firstProblem()), pipeline.source().fileName());
      }
    }
    Counts batch =
        latest.records() >= Pipeline.MIN_RECORDS_FOR_A_SHARE ? latest : unchecked.plus(latest);
    unchecked = batch.records() >= Pipeline.MIN_RECORDS_FOR_A_SHARE ? Counts.ZERO : batch;
    stopIf(excess(pipeline, batch, batch.records(), "the last %s records are", written));
  }

  /**
   * For a retry that the user asked for. Over time, a retry consists mostly of records that stay
   * malformed, so those are measured against all records in the tables.
   */
  static void checkRetry(
      Pipeline pipeline, Counts before, Set<Reason> reasons, WrittenBatch written) {
    Counts retried = lessMalformed(written.counts(), written.tombstones());
    if (retried.records() < Pipeline.MIN_RECORDS_FOR_A_SHARE) {
      return;
    }
    long stillMalformed = Math.min(retried.malformed(), before.malformed() - written.tombstones());
    Counts newlyBad = lessMalformed(retried, stillMalformed);
    stopIf(excess(pipeline, newlyBad, retried.records(), RETRIED, written));
    Counts after = before.without(reasons).plus(retried);
    stopIf(excess(pipeline, after, after.records(), "the tables' %s records stay", written));
  }

  /**
   * For the retry after a change of dimensions. It only warns, since stopping would also stop every
   * later start.
   */
  static Optional<String> warnOfRetry(Pipeline pipeline, WrittenBatch written) {
    return excess(pipeline, written.counts(), written.counts().records(), RETRIED, written)
        .map(excess -> "The job goes on, although " + excess);
  }

  private static void stopIf(Optional<String> excess) {
    if (excess.isPresent()) {
      throw new RunFailedException("Stopped before committing, since %s", excess.get());
    }
  }

  private static Optional<String> excess(
      Pipeline pipeline, Counts counts, long records, String subject, WrittenBatch written) {
    long conflicts = pipeline.keepFirst() ? 0 : counts.conflict();
    if (records < Pipeline.MIN_RECORDS_FOR_A_SHARE
        || counts.malformed() + conflicts <= pipeline.maxRejected() * (double) records) {
      return Optional.empty();
    }
    String past =
        format(
            "%s past max_rejected (%s)",
            subject.replace("%s", grouped(records)), Share.print(pipeline.maxRejected()));
    return Optional.of(
        conflicts > counts.malformed()
            ? format(
                "%s: %,d repeat an id with other fields. Most likely id: [%s] does not identify an order: add the fields that do, with a new %s. If they are updates to ignore, set on_conflict: keep_first.",
                past, conflicts, String.join(", ", pipeline.id()), OUT)
            : format(
                "%s: %,d are malformed. The first: %s. Fix %s and run again with %s, or raise max_rejected to let them into rejected.",
                past,
                counts.malformed(),
                requireNonNullElse(written.firstProblem(), "see rejected"),
                pipeline.source().fileName(),
                RETRY_REJECTED));
  }

  private static Counts lessMalformed(Counts counts, long records) {
    return counts.plus(new Counts(0, -records, 0, 0, 0));
  }
}
