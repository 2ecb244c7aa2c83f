package kiosko.simulator.verdict;

import java.util.List;
import kiosko.schemas.outcome.Counts;
import org.jspecify.annotations.Nullable;

/**
 * What can make totals over Kiosko's tables wrong, even if every record is accounted for.
 *
 * @param legacyRows rows that an earlier release enriched under a rule since corrected
 * @param legacyRejects records that it rejected under such a rule, by reason
 * @param tombstones rows of {@code rejected} that are malformed because the record has no value
 * @param maxRejected the pipeline's {@code max_rejected}
 * @param damage each table or file that is not as the job left it, in a sentence
 * @param unread the parts of the topic that the job never saw, each as a phrase
 * @param incomplete the enriched orders that lack a revenue or an optional dimension, as phrases
 * @param notReadAgain null unless the audit was incremental
 */
public record Caveats(
    long legacyRows,
    Counts legacyRejects,
    long tombstones,
    double maxRejected,
    List<String> damage,
    List<String> unread,
    List<String> incomplete,
    @Nullable NotReadAgain notReadAgain) {
  public static final Caveats NONE = ofRejects(0, 1);

  /** With only what {@link RejectedShare} needs. */
  public static Caveats ofRejects(long tombstones, double maxRejected) {
    return new Caveats(
        0, Counts.ZERO, tombstones, maxRejected, List.of(), List.of(), List.of(), null);
  }
}
