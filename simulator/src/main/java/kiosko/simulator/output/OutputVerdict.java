package kiosko.simulator.output;

import java.util.List;
import kiosko.simulator.verdict.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * How an external job's output compares with its input.
 *
 * @param audit as for Kiosko's own tables. {@code enriched} counts the orders that are in the
 *     output, {@code duplicate} the input's repeated ids, and {@code doubled} only the job's own
 *     copies
 * @param resendsRepeated repeated rows whose records the input repeats too. They fail it unless
 *     allowed
 * @param inconclusiveReason why it is inconclusive; an absent order is then pending, not missing
 * @param unchecked what a pass does not show
 */
public record OutputVerdict(
    Verdict audit,
    Guarantee guarantee,
    long resendsRepeated,
    @Nullable String inconclusiveReason,
    List<String> unchecked) {
  public boolean ok() {
    return guarantee == Guarantee.EXACTLY_ONCE;
  }
}
