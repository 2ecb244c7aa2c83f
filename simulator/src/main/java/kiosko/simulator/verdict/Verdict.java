package kiosko.simulator.verdict;

import java.util.List;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.pipeline.Pipeline;
import org.jspecify.annotations.Nullable;

/**
 * What the audit found.
 *
 * @param records committed records from where the job started: those still in the topic, and those
 *     expired
 * @param counts the records by what became of them
 * @param expired rows whose records Kafka no longer has, checked as far as the tables alone allow
 * @param skipped offsets that retention removed unread, and that the user chose to skip
 * @param pending records that the job has not read
 * @param beyondWindow ids enriched again beyond a duplicate window that the user chose
 * @param conflictsAllowed whether the pipeline says {@code on_conflict: keep_first}
 * @param seed null unless the whole of a generated topic was audited
 * @param current null unless orders have versions
 * @param published null unless the pipeline publishes
 */
public record Verdict(
    long records,
    Counts counts,
    long expired,
    long skipped,
    long pending,
    long missing,
    long doubled,
    long wrong,
    long beyondWindow,
    boolean conflictsAllowed,
    @Nullable SeedCheck seed,
    List<Finding> examples,
    List<String> notes,
    Caveats caveats,
    @Nullable CurrentCounts current,
    @Nullable PublishedCounts published) {

  /** For a topic that no job has read. */
  public static Verdict allPending(long n, String note) {
    List<String> notes = List.of(note);
    return new Verdict(
        n,
        Counts.ZERO,
        0,
        0,
        n,
        0,
        0,
        0,
        0,
        false,
        null,
        List.of(),
        notes,
        Caveats.NONE,
        null,
        null);
  }

  public boolean ok() {
    return pending + missing + doubled + wrong + failingConflicts() == 0
        && caveats.damage().isEmpty()
        && !rejectedShare().isTooHigh()
        && !isAllFiltered();
  }

  /** More likely a wrong {@code where} than a topic with no orders. */
  public boolean isAllFiltered() {
    return counts.filtered() >= Pipeline.MIN_RECORDS_FOR_ALL && counts.enriched() == 0;
  }

  /** Rows and rejects that an earlier release stored under a rule since corrected. */
  public long legacy() {
    return caveats.legacyRows() + caveats.legacyRejects().records();
  }

  public long failingConflicts() {
    return conflictsAllowed ? 0 : counts.conflict() - caveats.legacyRejects().conflict();
  }

  public RejectedShare rejectedShare() {
    return RejectedShare.of(counts, caveats);
  }

  public Verdict withExamples(List<Finding> others) {
    return new Verdict(
        records,
        counts,
        expired,
        skipped,
        pending,
        missing,
        doubled,
        wrong,
        beyondWindow,
        conflictsAllowed,
        seed,
        others,
        notes,
        caveats,
        current,
        published);
  }
}
