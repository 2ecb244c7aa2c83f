package kiosko.tables.report;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.current.PinnedCurrent;
import kiosko.tables.current.RejectedVersions;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The rows that a report adds up, and what they leave out. */
record ReportSource(
    PinnedTables tables, DimensionSnapshot snapshot, Optional<PinnedCurrent> current) {
  ReportSource {
    if (snapshot.pipeline().hasVersions()) {
      Optional<String> problem =
          current.isEmpty()
              ? Optional.of(
                  "There is no table current in " + tables.out() + ". Run enrich, which builds it.")
              : current.get().problem(tables.record());
      if (problem.isPresent()) {
        throw new RefusedException("%s", problem.get());
      }
      if (tables.record().state().corrections().purgeDue()) {
        throw new RefusedException(
            "An erasure has not finished, so current may still have its orders. If it was interrupted, run enrich, which finishes it.");
      }
    }
  }

  TableFiles files() {
    return snapshot.pipeline().hasVersions() ? current.orElseThrow().files() : tables.enriched();
  }

  Dataset<Row> rows(SparkSession spark, ReportFilter filter) {
    return filter
        .filesOf(files())
        .read(spark, Columns.enriched(snapshot))
        .where(filter.condition());
  }

  Stream<String> notes(SparkSession spark) {
    Counts counts = tables.record().state().counts();
    List<String> notes = new ArrayList<>();
    if (counts.rejected() > counts.duplicate()) {
      notes.add(
          format(
              "Not in these figures, but in rejected: %,d malformed, %,d unmatched and %,d in conflict.",
              counts.malformed(), counts.unmatched(), counts.conflict()));
    }
    if (snapshot.pipeline().hasVersions()) {
      long behind = current.orElseThrow().position().rowsBehind(tables.record().state());
      long outdated =
          RejectedVersions.count(
              snapshot.pipeline(),
              counts,
              tables.enriched().read(spark, Columns.enriched(snapshot)),
              tables.rejected().read(spark, Columns.REJECTED));
      if (behind > 0) {
        notes.add(
            format(
                "These figures are from current, which is %s behind enriched.",
                counted(behind, "row")));
      }
      if (outdated > 0) {
        notes.add(RejectedVersions.describe(outdated));
      }
    }
    return notes.stream();
  }
}
