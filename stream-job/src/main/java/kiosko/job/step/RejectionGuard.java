package kiosko.job.step;

import static kiosko.schemas.text.Text.format;

import java.util.Optional;
import kiosko.schemas.failure.RunFailedException;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.text.Share;
import kiosko.tables.ledger.Counts;

/** Stops the job before a broken upstream, or a wrong pipeline, drains into {@code rejected}. */
final class RejectionGuard {
  private static final int SMALLEST_JUDGED_BATCH = 1000;
  private static final int FIRST_RECORDS = 20;

  // A caught-up job's batches are small, so they are judged together until they make a large one.
  private Counts unjudged = Counts.ZERO;

  void check(Pipeline pipeline, Counts before, Counts latest, Optional<String> firstProblem) {
    Counts total = before.plus(latest);
    if (pipeline.maxRejected() < 1
        && latest.malformed() > 0
        && total.malformed() == total.records()
        && total.records() >= FIRST_RECORDS) {
      throw new RunFailedException(
          "Stopped before committing: the first %,d records are all malformed. The first: %s. Mend %s, and run again.",
          total.records(), firstProblem.orElseThrow(), pipeline.source().fileName());
    }
    Counts batch = latest.records() >= SMALLEST_JUDGED_BATCH ? latest : unjudged.plus(latest);
    unjudged = batch.records() >= SMALLEST_JUDGED_BATCH ? Counts.ZERO : batch;
    long conflicts = pipeline.keepFirst() ? 0 : batch.conflict();
    if (batch.records() < SMALLEST_JUDGED_BATCH
        || batch.malformed() + conflicts <= pipeline.maxRejected() * (double) batch.records()) {
      return;
    }
    String stopped =
        format(
            "Stopped before committing, since the last %,d records are past max_rejected (%s)",
            batch.records(), Share.print(pipeline.maxRejected()));
    if (conflicts > batch.malformed()) {
      throw new RunFailedException(
          "%s: %,d repeat an id with other fields. Most likely id: [%s] does not identify an order: add the fields that do, with a new --out. If they are updates to ignore, set on_conflict: keep_first.",
          stopped, conflicts, String.join(", ", pipeline.id()));
    }
    throw new RunFailedException(
        "%s: %,d are malformed. The first: %s. Mend %s and run again with --retry-rejected, or raise max_rejected to let them into rejected.",
        stopped,
        batch.malformed(),
        firstProblem.orElse("see rejected"),
        pipeline.source().fileName());
  }
}
