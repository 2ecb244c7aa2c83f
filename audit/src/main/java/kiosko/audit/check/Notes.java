package kiosko.audit.check;

import static kiosko.core.failure.Setting.OUT;
import static kiosko.core.failure.Setting.RETRY_REJECTED;
import static kiosko.core.failure.Setting.START;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;
import static kiosko.core.text.Text.oneLine;
import static org.apache.spark.sql.functions.col;

import java.util.ArrayList;
import java.util.List;
import kiosko.core.failure.Setting;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.text.Share;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.simulator.verdict.Caveats;
import kiosko.simulator.verdict.CurrentCounts;
import kiosko.simulator.verdict.RejectedShare;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PendingRetry;
import kiosko.tables.current.RejectedVersions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** What a verdict's counts mean for the user, and what to do about them. */
final class Notes {
  private Notes() {}

  /** The parts of the topic that the job never saw, other than those that the user skipped. */
  static List<String> unread(AuditInput input, boolean compacted) {
    ConsumedOffsets consumed = input.consumed;
    List<String> unread = new ArrayList<>();
    long before = Offsets.NONE.distanceTo(consumed.start());
    if (before > 0) {
      unread.add(
          counted(before, "offset")
              + (consumed.startedAt().equals("earliest")
                  ? " that retention removed before the first run"
                  : " before " + START + " " + consumed.startedAt()));
    }
    // A consumer cannot tell a record that was compacted away from a transaction's marker.
    long read = consumed.start().distanceTo(consumed.end()) - consumed.skippedOffsets();
    long empty = read - input.commit.state().counts().records();
    if (compacted && empty > 0) {
      unread.add(
          format(
              "up to %s that compaction removed before the job read them",
              counted(empty, "record")));
    }
    return unread;
  }

  static List<String> on(AuditInput input, Counts counts, Caveats caveats) {
    ConsumedOffsets consumed = input.consumed;
    Pipeline pipeline = input.current.pipeline();
    List<String> notes = new ArrayList<>(caveats.damage());
    if (!consumed.startedAt().equals("earliest")) {
      notes.add(
          format(
              "The job was started at %s; earlier records are not part of the audit.",
              consumed.startedAt()));
    }
    long awaitingRetry = input.commit.state().retry().unmatched();
    if (awaitingRetry > 0) {
      notes.add(
          format(
              "The job has yet to retry %s with the new dimensions. Let enrich run.",
              counted(awaitingRetry, "unmatched record")));
    }
    if (input.commit.state().retry().askedUpTo() != PendingRetry.NOT_ASKED) {
      notes.add(
          format(
              "A run with %s has not finished, so some rejected records may yet be enriched. Let enrich run.",
              Setting.RETRY_REJECTED));
    }
    for (OffsetRange range : consumed.skipped()) {
      notes.add("Skipped by choice, after retention removed them: " + range + ".");
    }
    long conflicts = counts.conflict() - caveats.legacyRejects().conflict();
    boolean conflictsFail = conflicts > 0 && !pipeline.keepFirst();
    if (conflictsFail && pipeline.hasVersions()) {
      notes.add(
          format(
              "%s in conflict with an enriched version, so current may be wrong. The column detail of rejected says why; to accept that, set on_conflict: keep_first and run enrich.",
              conflicts == 1 ? "1 record is" : grouped(conflicts) + " records are"));
    } else if (conflictsFail) {
      notes.add(
          format(
              "%s an id with other fields, so totals may be wrong. Either id: [%s] does not identify an order, or these are changes: to follow them, set version, with a new %s; to keep the first of each, set on_conflict: keep_first and run enrich.",
              conflicts == 1 ? "1 record repeats" : grouped(conflicts) + " records repeat",
              String.join(", ", pipeline.id()),
              OUT));
    }
    RejectedShare share = RejectedShare.of(counts, caveats);
    if (share.isTooHigh()) {
      notes.add(
          format(
              "%s. The column detail of rejected says why. Fix %s, and run enrich %s.",
              share.rejected() == share.records()
                  ? "Every order is rejected"
                  : format(
                      "More records are rejected than max_rejected (%s) allows",
                      Share.print(share.limit())),
              share.unmatched() > share.malformed() ? "the dimensions or the join" : "the pipeline",
              RETRY_REJECTED));
    }
    addOnLegacy(caveats, notes);
    if (conflictsFail || share.isTooHigh()) {
      addExamples(input.rejected, counts, notes);
    }
    return notes;
  }

  static List<String> onFilterAndCurrent(
      AuditInput input, Counts counts, @Nullable CurrentCounts current) {
    List<String> notes = new ArrayList<>();
    long committed = input.commit.state().counts().filtered();
    if (counts.filtered() != committed) {
      notes.add(
          format(
              "The job counted %,d records as filtered, and the audit finds %,d.",
              committed, counts.filtered()));
    }
    long erased = input.commit.state().counts().erased();
    if (counts.erased() != erased) {
      notes.add(
          format(
              "The job counted %,d records as erased, and the audit finds %,d.",
              erased, counts.erased()));
    }
    if (input.commit.state().corrections().purgeDue()) {
      notes.add(
          "An erasure was interrupted, so old files still hold its orders. Run enrich, which finishes it.");
    }
    if (counts.filtered() > 0 && counts.enriched() == 0) {
      notes.add(
          format(
              "Records are filtered, and none is enriched. If where is wrong, fix it, and enrich into a new %s.",
              OUT));
    }

    if (current != null && current.rowsBehind() > 0) {
      notes.add(
          format(
              "current is checked as of commit %d, which is %s behind enriched.",
              current.sequence(), counted(current.rowsBehind(), "row")));
    }
    if (current != null && current.newestRejected() > 0) {
      notes.add(RejectedVersions.describe(current.newestRejected()));
    }
    return notes;
  }

  private static void addOnLegacy(Caveats caveats, List<String> notes) {
    Counts legacy = caveats.legacyRejects();
    long retryable = legacy.malformed() + legacy.unmatched();
    if (retryable > 0) {
      notes.add(
          format(
              "An earlier release rejected %s under a rule since corrected. To repair that, run enrich %s.",
              counted(retryable, "record"), RETRY_REJECTED));
    }
    // A retry does not touch enriched rows, duplicates or conflicts.
    long permanent = caveats.legacyRows() + legacy.records() - retryable;
    if (permanent > 0) {
      notes.add(
          format(
              "An earlier release stored %s under a rule since corrected, so totals may be wrong. To repair that, enrich the topic into a new %s.",
              counted(permanent, "row"), OUT));
    }
  }

  /** One reject of each reason that can fail a verdict. */
  private static void addExamples(Dataset<Row> rejected, Counts counts, List<String> notes) {
    Dataset<Row> withValue = rejected.where(col(Columns.VALUE).isNotNull());
    for (Reason reason : List.of(Reason.CONFLICT, Reason.MALFORMED, Reason.UNMATCHED)) {
      if (counts.of(reason) > 0) {
        Dataset<Row> rows = withValue.where(col(Columns.REASON).equalTo(reason.label()));
        for (Row row :
            InternalRows.collect(
                rows.select(Columns.PARTITION, Columns.OFFSET, Columns.DETAIL).limit(1))) {
          notes.add(
              format(
                  "For example, %s (partition %d, offset %d): %s.",
                  reason.label(), row.getInt(0), row.getLong(1), oneLine(row.getString(2))));
        }
      }
    }
  }
}
