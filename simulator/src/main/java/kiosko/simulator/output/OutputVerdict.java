package kiosko.simulator.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.List;
import java.util.stream.Stream;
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
 * @param compared the columns whose values were checked
 * @param unit what is counted as lost or doubled: an order, or with items a row
 */
public record OutputVerdict(
    Verdict audit,
    Guarantee guarantee,
    long resendsRepeated,
    @Nullable String inconclusiveReason,
    List<String> unchecked,
    List<String> compared,
    String unit,
    Damage damage) {
  public boolean ok() {
    return guarantee == Guarantee.EXACTLY_ONCE;
  }

  /** The verdict in one line. */
  public String headline() {
    if (inconclusiveReason != null) {
      return "INCONCLUSIVE: "
          + inconclusiveReason
          + (audit.doubled() == 0 ? "" : format(" It has already doubled %,d.", audit.doubled()));
    }
    long unknown = audit.wrong() - damage.wrongValues();
    return format(
        "%s: %s. Of %s, %,d lost and %,d doubled%s%s%s.",
        ok() ? "PASS" : "FAIL",
        guarantee == Guarantee.NEITHER
            ? "neither at least once nor at most once"
            : guarantee.label(),
        counted(audit.counts().rows() + audit.missing(), unit),
        audit.missing(),
        audit.doubled(),
        unknown == 0 ? "" : "; " + counted(unknown, "row") + " with no committed order behind",
        damage.wrongValues() == 0
            ? ""
            : "; " + counted(damage.wrongValues(), "row") + " with a wrong value",
        resendsRepeated == 0
            ? ""
            : format("; %,d that the producer resent are passed on", resendsRepeated));
  }

  /** What was compared and what was not, a sentence for each. */
  public List<String> scope() {
    return Stream.concat(
            compared.isEmpty()
                ? Stream.empty()
                : Stream.of("Values compared: " + String.join(", ", compared) + "."),
            unchecked.stream().map(what -> "Not checked: " + what + "."))
        .toList();
  }

  /** The same, knowing more. */
  public OutputVerdict with(Verdict otherAudit, List<String> moreUnchecked) {
    return new OutputVerdict(
        otherAudit,
        guarantee,
        resendsRepeated,
        inconclusiveReason,
        Stream.concat(unchecked.stream(), moreUnchecked.stream()).toList(),
        compared,
        unit,
        damage);
  }

  public OutputVerdict inconclusiveSince(String reason) {
    return new OutputVerdict(
        audit, Guarantee.INCONCLUSIVE, resendsRepeated, reason, unchecked, compared, unit, damage);
  }
}
