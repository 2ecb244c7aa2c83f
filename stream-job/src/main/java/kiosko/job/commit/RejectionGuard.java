package kiosko.job.commit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static kiosko.core.failure.Setting.OUT;
import static kiosko.core.failure.Setting.RETRY_REJECTED;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import java.util.Optional;
import java.util.function.LongSupplier;
import kiosko.core.failure.RunFailedException;
import kiosko.core.failure.Setting;
import kiosko.core.text.Share;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.Pipeline;

/**
 * Stops the job before a broken upstream, or a wrong pipeline, drains into {@code rejected}.
 * Tombstones and filtered records are a sign of neither, so it leaves them out of every count.
 */
final class RejectionGuard {
  private static final String RETRIED = "the %s retried records are";

  // A caught-up job's batches are small, so they are checked together until they make a large one.
  private Counts unchecked = Counts.ZERO;
  private final boolean skipTruncate;
  private boolean stopsRetry;
  private Counts retried = Counts.ZERO;
  private long stillMalformed;

  RejectionGuard(boolean skipTruncate) {
    this.skipTruncate = skipTruncate;
  }

  /**
   * {@code storedTombstones} scans the table, so it is called only if every record is malformed.
   */
  void check(
      Pipeline pipeline, Counts before, LongSupplier storedTombstones, WrittenBatch written) {
    if (written.truncate() != null && !skipTruncate) {
      throw new RunFailedException(
          "Stopped before committing: the record at %s says that the table was truncated, and current would keep its orders. Start a new %s after that record, or run once with %s to put it in rejected and keep them.",
          written.truncate(), OUT, Setting.SKIP_TRUNCATE);
    }
    Counts latest = lessMalformed(written.counts(), written.tombstones());
    Counts total = before.plus(latest);
    if (pipeline.maxRejected() < 1
        && latest.malformed() > 0
        && total.malformed() == total.stored()
        && total.stored() >= Pipeline.MIN_RECORDS_FOR_ALL) {
      long malformed = total.stored() - storedTombstones.getAsLong();
      if (malformed >= Pipeline.MIN_RECORDS_FOR_ALL) {
        throw new RunFailedException(
            "Stopped before committing: the first %,d records are all malformed. The first: %s. Fix %s, and run again.",
            malformed, requireNonNull(written.firstProblem()), pipeline.source().fileName());
      }
    }
    Counts batch =
        latest.stored() >= Pipeline.MIN_RECORDS_FOR_A_SHARE ? latest : unchecked.plus(latest);
    unchecked = batch.stored() >= Pipeline.MIN_RECORDS_FOR_A_SHARE ? Counts.ZERO : batch;
    stopIf(excess(pipeline, batch, batch.stored(), "the last %s records are", written));
  }

  /** The retry that follows is one that the user has asked for in this run. */
  void beginAskedRetry() {
    stopsRetry = true;
  }

  void endRetry() {
    stopsRetry = false;
    retried = Counts.ZERO;
    stillMalformed = 0;
  }

  /**
   * For a step of a retry, which it judges together with the earlier ones. Unless the user has just
   * asked for the retry, it only returns a warning, since stopping would also stop every later
   * start.
   */
  Optional<String> checkRetry(
      Pipeline pipeline, Counts before, RetryQueue.Step step, WrittenBatch written) {
    Counts latest = lessMalformed(written.counts(), written.tombstones());
    retried = retried.plus(latest);
    if (!stopsRetry) {
      return excess(pipeline, retried, retried.stored(), RETRIED, written)
          .filter(unused -> step.isLast())
          .map(excess -> "The job goes on, although " + excess);
    }
    // Over time, a retry consists mostly of records that stay malformed, so those are measured
    // against all records in the tables.
    stillMalformed += Math.min(latest.malformed(), step.taken().malformed() - written.tombstones());
    stopIf(
        excess(
            pipeline, lessMalformed(retried, stillMalformed), retried.stored(), RETRIED, written));
    if (step.isLast() && retried.stored() >= Pipeline.MIN_RECORDS_FOR_A_SHARE) {
      Counts after = before.minus(step.taken()).plus(latest);
      stopIf(excess(pipeline, after, after.stored(), "the tables' %s records stay", written));
    }
    return Optional.empty();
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
                "%s: %,d repeat an id with other fields. Either id: [%s] does not identify an order, or these are changes to orders: add the fields that do, or name those that put the changes in order under version, with a new %s. To ignore changes, set on_conflict: keep_first.",
                past, conflicts, String.join(", ", pipeline.id()), OUT)
            : format(
                "%s: %,d are malformed. The first: %s. Fix %s and run again with %s, or raise max_rejected to let them into rejected. If they are not orders, leave them out with where.",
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
