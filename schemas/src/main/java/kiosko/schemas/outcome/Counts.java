package kiosko.schemas.outcome;

import java.io.Serializable;
import java.util.Set;
import java.util.function.ToLongFunction;

/** Records by what became of them. */
public record Counts(long enriched, long malformed, long unmatched, long duplicate, long conflict)
    implements Serializable {
  public static final Counts ZERO = new Counts(0, 0, 0, 0, 0);

  public static Counts of(long enriched, ToLongFunction<Reason> rejected) {
    return new Counts(
        enriched,
        rejected.applyAsLong(Reason.MALFORMED),
        rejected.applyAsLong(Reason.UNMATCHED),
        rejected.applyAsLong(Reason.DUPLICATE),
        rejected.applyAsLong(Reason.CONFLICT));
  }

  public long of(Reason reason) {
    return switch (reason) {
      case MALFORMED -> malformed;
      case UNMATCHED -> unmatched;
      case DUPLICATE -> duplicate;
      case CONFLICT -> conflict;
    };
  }

  public long rejected() {
    return malformed + unmatched + duplicate + conflict;
  }

  public long records() {
    return enriched + rejected();
  }

  public Counts plus(Counts other) {
    return of(enriched + other.enriched, reason -> of(reason) + other.of(reason));
  }

  public Counts without(Set<Reason> reasons) {
    return of(enriched, reason -> reasons.contains(reason) ? 0 : of(reason));
  }
}
