package kiosko.job.step;

import java.time.Duration;
import kiosko.job.batch.Glimpse;
import kiosko.tables.ledger.CommitRecord;
import kiosko.tables.ledger.Counts;

/**
 * A step that has been committed.
 *
 * @param counts what became of this step's records
 * @param retry whether they came from {@code rejected}, not from the topic
 */
public record StepReport(
    CommitRecord record, Counts counts, boolean retry, Duration took, Glimpse glimpse) {}
