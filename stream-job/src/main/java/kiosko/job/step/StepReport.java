package kiosko.job.step;

import java.time.Duration;
import java.util.List;
import kiosko.job.batch.Glimpse;
import kiosko.job.batch.SendTimes;
import kiosko.tables.ledger.CommitRecord;
import kiosko.tables.ledger.Counts;

/**
 * A step that has been committed.
 *
 * @param counts what became of this step's records
 * @param retry whether they came from {@code rejected}, not from the topic
 * @param sent when those from the topic were sent
 */
public record StepReport(
    CommitRecord record,
    Counts counts,
    boolean retry,
    Duration took,
    Glimpse glimpse,
    List<SendTimes> sent,
    Footprint footprint) {

  /** What must not grow without bound. */
  public record Footprint(long indexedIds, int enrichedFiles, int rejectedFiles) {}
}
