package kiosko.job.metrics;

import java.time.Duration;
import java.util.List;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.CommitRecord;

/**
 * A commit that has landed.
 *
 * @param counts what became of this commit's records
 * @param retry whether they came from {@code rejected}, not from the topic
 * @param sent when those from the topic were sent
 */
public record CommitReport(
    CommitRecord record,
    Counts counts,
    boolean retry,
    Duration took,
    BatchPreview preview,
    List<SendTimes> sent,
    Footprint footprint) {

  /** What must not grow without bound. */
  public record Footprint(long indexedIds, int enrichedFiles, int rejectedFiles) {}
}
