package kiosko.simulator.external;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsFirst;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import kiosko.simulator.output.Damage;
import kiosko.simulator.proxy.JobTraffic;
import kiosko.simulator.proxy.Request.Kind;
import kiosko.simulator.runner.FaultEvent;
import kiosko.simulator.runner.Window;
import org.jspecify.annotations.Nullable;

/**
 * Works out why a job failed, from which orders went wrong and the fault that they were in flight
 * at.
 */
final class Diagnosis {
  /** With this share of a stretch doubled, the job read all of it again. */
  private static final double REREAD_SHARE = 0.9;

  /** Damage up to this many times that of the orders after the last fault is no fault's doing. */
  private static final double MAX_RATIO_TO_THE_REST = 3;

  /** Damage in this share of the stretches goes on all the time. */
  private static final double STEADY_SHARE = 0.75;

  private record Blame(Flaw flaw, @Nullable Window window, boolean isLoss) {}

  private final Damage damage;
  private final String unit;
  private final List<FaultEvent> events;
  private final JobTraffic traffic;
  private final @Nullable Window ofFirstLoss;
  private final Map<Blame, Long> counts = new LinkedHashMap<>();

  private Diagnosis(Damage damage, String unit, List<FaultEvent> events, JobTraffic traffic) {
    this.damage = damage;
    this.unit = unit;
    this.events = events;
    this.traffic = traffic;
    this.ofFirstLoss = windowAt(Iterables.indexOf(damage.byStretch(), each -> each.lost() > 0));
  }

  /**
   * {@code events} are those that the damage's stretches end at, and {@code unit} is "order" or
   * "row".
   */
  static List<Cause> of(Damage damage, String unit, List<FaultEvent> events, JobTraffic traffic) {
    Diagnosis diagnosis = new Diagnosis(damage, unit, events, traffic);
    for (int i = 0; i < damage.byStretch().size(); i++) {
      diagnosis.blame(diagnosis.windowOfLoss(i), true, damage.byStretch().get(i).lost());
      diagnosis.blame(diagnosis.windowOfDoubles(i), false, damage.byStretch().get(i).doubled());
    }
    return diagnosis.causes();
  }

  private void blame(@Nullable Window window, boolean isLoss, long count) {
    if (count > 0) {
      counts.merge(new Blame(flawOf(window, isLoss), window, isLoss), count, Long::sum);
    }
  }

  private @Nullable Window windowOfLoss(int stretch) {
    // A new partition that the job misses goes on losing orders.
    if (ofFirstLoss == Window.PARTITIONS_ADDED && isLikeTheRest(stretch, Damage.InStretch::lost)) {
      return ofFirstLoss;
    }
    if (isSteady(stretch, Damage.InStretch::lost)) {
      return null;
    }
    return windowAt(stretch) != null ? windowAt(stretch) : nextRestart(stretch).orElse(null);
  }

  private @Nullable Window windowOfDoubles(int stretch) {
    if (isSteady(stretch, Damage.InStretch::doubled)) {
      return null;
    }
    Window own = windowAt(stretch);
    // A job that starts again from far back doubles the orders of earlier faults too.
    boolean isReadAgain = isAllDoubled(stretch) || (own == null && isAllDoubled(stretch + 1));
    // The work that two copies share may overlap for a while after the fault seems over.
    Window ownOrLast = own != null ? own : windowAt(stretch - 1);
    return isReadAgain || ownOrLast == null ? nextRestart(stretch).orElse(ownOrLast) : ownOrLast;
  }

  private boolean isAllDoubled(int stretch) {
    return stretch <= events.size()
        && share(damage.byStretch().get(stretch), Damage.InStretch::doubled) >= REREAD_SHARE;
  }

  private Optional<Window> nextRestart(int stretch) {
    return events.stream()
        .skip(stretch)
        .filter(event -> event.fault().restartsJob())
        .findFirst()
        .map(FaultEvent::window);
  }

  private @Nullable Window windowAt(int stretch) {
    return stretch >= 0 && stretch < events.size() ? events.get(stretch).window() : null;
  }

  /** Whether the job does such harm all the time, and no more of it here. */
  private boolean isSteady(int stretch, ToLongFunction<Damage.InStretch> harmed) {
    long withHarm =
        damage.byStretch().stream().filter(each -> harmed.applyAsLong(each) > 0).count();
    return (double) withHarm >= STEADY_SHARE * damage.byStretch().size()
        && isLikeTheRest(stretch, harmed);
  }

  private boolean isLikeTheRest(int stretch, ToLongFunction<Damage.InStretch> harmed) {
    return share(damage.byStretch().get(stretch), harmed)
        <= MAX_RATIO_TO_THE_REST * share(damage.byStretch().get(events.size()), harmed);
  }

  private static double share(Damage.InStretch stretch, ToLongFunction<Damage.InStretch> harmed) {
    return (double) harmed.applyAsLong(stretch) / (double) Math.max(1, stretch.rows());
  }

  private Flaw flawOf(@Nullable Window window, boolean isLoss) {
    if (window == null) {
      return Flaw.FAILS_WITHOUT_FAULTS;
    }
    if (!isLoss && damage.commitsLastOffset() && traffic.has(Kind.TRANSACTION_OFFSETS)) {
      return Flaw.COMMITS_LAST_OFFSET;
    }
    Flaw ofPosition =
        traffic.has(Kind.TRANSACTION_COMMIT) && !traffic.has(Kind.TRANSACTION_OFFSETS)
            ? Flaw.OFFSETS_OUTSIDE_TRANSACTION
            : isLoss ? Flaw.SAVES_POSITION_FIRST : Flaw.SAVES_POSITION_LATER;
    return switch (window) {
      case BEFORE_OFFSET_COMMIT,
          AFTER_OFFSET_COMMIT,
          BEFORE_TRANSACTION_COMMIT,
          AFTER_TRANSACTION_COMMIT,
          AFTER_WRITE,
          BEFORE_WRITE,
          REPLY_LOST,
          PAUSED ->
          ofPosition;
      case STATE_LOST -> Flaw.NEEDS_LOCAL_STATE;
      case WRITE_REPLY_LOST, BROKER_KILLED, NETWORK_CUT, NETWORK_SLOW ->
          isLoss
              ? Flaw.DROPS_WRITES
              : traffic.has(Kind.WRITE) && !traffic.isIdempotent()
                  ? Flaw.REPEATS_WRITES
                  : ofPosition;
      // A job with a gap between its write and its commit fails here too, and no fence would cure
      // it.
      case ZOMBIE, SECOND_COPY, SECOND_COPY_REFUSED ->
          isLoss || (traffic.has(Kind.OFFSET_COMMIT) && !traffic.groups().isEmpty())
              ? ofPosition
              : Flaw.NOT_FENCED;
      case PARTITIONS_ADDED -> isLoss ? Flaw.MISSES_PARTITIONS : ofPosition;
    };
  }

  private List<Cause> causes() {
    List<Cause> causes = new ArrayList<>();
    if (damage.wrongValues() > 0) {
      causes.add(
          new Cause(
              Flaw.WRONG_VALUES,
              null,
              format(
                  "It wrote %s with a wrong %s.",
                  counted(damage.wrongValues(), "row"),
                  String.join(" or ", damage.wrongColumns()))));
    }
    if (damage.abortedRows() > 0) {
      causes.add(
          new Cause(
              Flaw.READS_UNCOMMITTED,
              null,
              format(
                  "It wrote %s from transactions that were aborted.",
                  counted(damage.abortedRows(), "row"))));
    }
    if (damage.forgottenIds() > 0) {
      causes.add(
          new Cause(
              Flaw.FORGETS_IDS,
              null,
              format(
                  "It drops resent orders, but wrote %s again whose original came before a restart.",
                  counted(damage.forgottenIds(), unit))));
    }
    counts.forEach(
        (blame, count) ->
            causes.add(
                new Cause(
                    blame.flaw,
                    blame.window,
                    format(
                        "It %s %s.",
                        blame.isLoss
                            ? "lost " + counted(count, unit)
                            : format("wrote %,d extra %s", count, count == 1 ? "copy" : "copies"),
                        blame.window == null
                            ? "that no fault accounts for"
                            : "when it was " + blame.window.description()))));
    causes.sort(comparing(Cause::flaw).thenComparing(Cause::window, nullsFirst(naturalOrder())));
    return causes;
  }
}
