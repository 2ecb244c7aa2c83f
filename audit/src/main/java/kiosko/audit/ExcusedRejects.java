package kiosko.audit;

import static org.apache.spark.sql.functions.col;

import java.util.Map;
import kiosko.audit.finding.Findings;
import kiosko.audit.input.AuditInput;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.tables.commit.Columns;
import org.apache.spark.broadcast.Broadcast;

/** The rows of {@code rejected} that say nothing against the pipeline or the topic. */
record ExcusedRejects(Counts legacy, long tombstones) {
  private static final String TOMBSTONE = "tombstone";
  private static final String NOT_EXCUSED = "";

  static ExcusedRejects count(AuditInput input, Counts counts, Findings findings) {
    if (counts.malformed() + findings.count(Kind.LEGACY_REJECT) == 0) {
      return new ExcusedRejects(Counts.ZERO, 0);
    }
    Broadcast<Findings> found = input.context().broadcast(findings);
    Map<String, Long> rows =
        input
            .rejected()
            .select(
                col(Columns.PARTITION),
                col(Columns.OFFSET),
                col(Columns.REASON),
                col(Columns.VALUE)
                    .isNull()
                    .and(col(Columns.REASON).equalTo(Reason.MALFORMED.label())))
            .na()
            .drop()
            .toJavaRDD()
            .map(
                row -> {
                  if (found.value().contains(Kind.LEGACY_REJECT, row.getInt(0), row.getLong(1))) {
                    return row.getString(2);
                  }
                  return row.getBoolean(3) ? TOMBSTONE : NOT_EXCUSED;
                })
            .countByValue();
    return new ExcusedRejects(
        Counts.of(0, reason -> rows.getOrDefault(reason.label(), 0L)),
        rows.getOrDefault(TOMBSTONE, 0L));
  }
}
