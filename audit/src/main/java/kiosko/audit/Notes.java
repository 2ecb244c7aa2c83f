package kiosko.audit;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;
import static kiosko.core.text.Text.oneLine;
import static org.apache.spark.sql.functions.col;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.text.Share;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.simulator.verdict.Caveats;
import kiosko.simulator.verdict.RejectedShare;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.ConsumedOffsets;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What a verdict's counts mean for the user, and what to do about them. */
final class Notes {
  private Notes() {}

  /** The parts of the topic that the job never saw, other than those that the user skipped. */
  static List<String> unread(ConsumedOffsets consumed, Counts counts, boolean compacted) {
    List<String> unread = new ArrayList<>();
    long before = Offsets.NONE.distanceTo(consumed.start());
    if (before > 0) {
      unread.add(
          counted(before, "offset")
              + (consumed.startedAt().equals("earliest")
                  ? " that retention removed before the first run"
                  : " before --start " + consumed.startedAt()));
    }
    // A consumer cannot tell a record that was compacted away from a transaction's marker.
    long empty =
        consumed.start().distanceTo(consumed.end()) - consumed.skippedOffsets() - counts.records();
    if (compacted && empty > 0) {
      unread.add(
          format(
              "up to %s that compaction removed before the job read them",
              counted(empty, "record")));
    }
    return unread;
  }

  /** One of each reason that can fail a verdict, in the words of its {@code detail}. */
  static List<String> onSomeRejects(Dataset<Row> rejected, Counts counts) {
    return Stream.of(Reason.MALFORMED, Reason.UNMATCHED, Reason.CONFLICT)
        .filter(reason -> counts.of(reason) > 0)
        .flatMap(
            reason ->
                rejected
                    .where(
                        col(Columns.REASON)
                            .equalTo(reason.label())
                            .and(col(Columns.VALUE).isNotNull()))
                    .select(Columns.PARTITION, Columns.OFFSET, Columns.DETAIL)
                    .takeAsList(1)
                    .stream()
                    .map(
                        row ->
                            format(
                                "For example, %s (partition %d, offset %d): %s.",
                                reason.label(),
                                row.getInt(0),
                                row.getLong(1),
                                oneLine(row.getString(2)))))
        .toList();
  }

  static List<String> on(
      ConsumedOffsets consumed, Counts counts, Caveats caveats, Pipeline pipeline) {
    List<String> notes = new ArrayList<>(caveats.damage());
    if (!consumed.startedAt().equals("earliest")) {
      notes.add(
          format(
              "The job was started at %s; earlier records are not part of the audit.",
              consumed.startedAt()));
    }
    for (OffsetRange range : consumed.skipped()) {
      notes.add("Skipped by choice, after retention removed them: " + range + ".");
    }
    long conflicts = counts.conflict() - caveats.legacyRejects().conflict();
    if (conflicts > 0 && !pipeline.keepFirst()) {
      notes.add(
          format(
              "%s an id with other fields, so totals may be wrong. Either id: [%s] does not identify an order, or these are updates; to keep the first of each, set on_conflict: keep_first and run enrich.",
              conflicts == 1 ? "1 record repeats" : grouped(conflicts) + " records repeat",
              String.join(", ", pipeline.id())));
    }
    RejectedShare share = RejectedShare.of(counts, caveats);
    if (share.isTooHigh()) {
      notes.add(
          format(
              "%s. The column detail of rejected says why. Fix %s, and run enrich --retry-rejected.",
              share.rejected() == share.records()
                  ? "Every order is rejected"
                  : "More records are rejected than max_rejected ("
                      + Share.print(share.limit())
                      + ") allows",
              share.unmatched() > share.malformed()
                  ? "the dimensions or the join"
                  : "the pipeline"));
    }
    Counts legacy = caveats.legacyRejects();
    long retryable = legacy.malformed() + legacy.unmatched();
    if (retryable > 0) {
      notes.add(
          format(
              "An earlier release rejected %s under a rule since corrected. To repair that, run enrich --retry-rejected.",
              counted(retryable, "record")));
    }
    // A retry takes neither enriched rows, nor duplicates and conflicts.
    long permanent = caveats.legacyRows() + legacy.records() - retryable;
    if (permanent > 0) {
      notes.add(
          format(
              "An earlier release stored %s under a rule since corrected, so totals may be wrong. To repair that, enrich the topic into a new --out.",
              counted(permanent, "row")));
    }
    return notes;
  }
}
