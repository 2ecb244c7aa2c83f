package kiosko.simulator.external;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsFirst;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import kiosko.simulator.output.Damage;
import kiosko.simulator.output.OutputVerdict;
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
  private static final double ALL = 0.9;

  private record Blame(Flaw flaw, @Nullable Window window, boolean isLoss) {}

  private final OutputVerdict verdict;
  private final JobTraffic traffic;
  private final Map<Blame, Long> counts = new LinkedHashMap<>();

  private Diagnosis(OutputVerdict verdict, JobTraffic traffic) {
    this.verdict = verdict;
    this.traffic = traffic;
  }

  /** {@code events} are those that the stretches of the verdict's damage end at. */
  static List<Cause> of(OutputVerdict verdict, List<FaultEvent> events, JobTraffic traffic) {
    if (verdict.ok() || verdict.inconclusiveReason() != null) {
      return List.of();
    }
    Diagnosis diagnosis = new Diagnosis(verdict, traffic);
    List<Damage.InStretch> stretches = verdict.damage().byStretch();
    for (int i = 0; i < stretches.size(); i++) {
      diagnosis.blame(stretches.get(i), events.subList(Math.min(i, events.size()), events.size()));
    }
    return diagnosis.causes();
  }

  /** The first of {@code fromHere} is the stretch's own fault. */
  private void blame(Damage.InStretch stretch, List<FaultEvent> fromHere) {
    Window own = fromHere.stream().findFirst().map(FaultEvent::window).orElse(null);
    // A job that starts again from far back doubles the orders of earlier faults too.
    Window ofDoubles =
        (double) stretch.doubled() < ALL * (double) stretch.rows()
            ? own
            : fromHere.stream()
                .filter(event -> event.fault().restartsJob())
                .findFirst()
                .map(FaultEvent::window)
                .orElse(own);
    if (stretch.lost() > 0) {
      counts.merge(new Blame(flawOf(own, true), own, true), stretch.lost(), Long::sum);
    }
    if (stretch.doubled() > 0) {
      counts.merge(
          new Blame(flawOf(ofDoubles, false), ofDoubles, false), stretch.doubled(), Long::sum);
    }
  }

  private Flaw flawOf(@Nullable Window window, boolean isLoss) {
    if (window == null) {
      return Flaw.FAILS_WITHOUT_FAULTS;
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
    Damage damage = verdict.damage();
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
                  counted(damage.forgottenIds(), verdict.unit()))));
    }
    counts.forEach(
        (blame, count) ->
            causes.add(
                new Cause(
                    blame.flaw,
                    blame.window,
                    format(
                        "It %s %s %s.",
                        blame.isLoss ? "lost" : "doubled",
                        counted(count, verdict.unit()),
                        blame.window == null
                            ? "with no fault of its own near"
                            : "when it was " + blame.window.description()))));
    causes.sort(comparing(Cause::flaw).thenComparing(Cause::window, nullsFirst(naturalOrder())));
    return causes;
  }
}
