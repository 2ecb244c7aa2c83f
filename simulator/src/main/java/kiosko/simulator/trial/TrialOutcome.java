package kiosko.simulator.trial;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static kiosko.core.text.Text.format;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.OrderGenerator;
import kiosko.simulator.fault.FaultEvent;
import kiosko.simulator.fault.Outcome;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.process.LogTail;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;

/**
 * How a simulation of someone else's job went.
 *
 * @param log all that the job printed
 * @param logTail the end of that, if there is no verdict, since it often says why
 */
public record TrialOutcome(Outcome run, OutputVerdict verdict, Path log, List<String> logTail) {
  private static final int TAIL_LINES = 20;

  static TrialOutcome of(
      Duration took,
      List<FaultEvent> timeline,
      List<Outcome.Sample> samples,
      OutputVerdict found,
      DataSet dataSet,
      Path log) {
    OrderGenerator orders =
        new OrderGenerator(DataSet.of(dataSet.seed(), Catalog.KIOSKO, Dirt.NONE));
    Verdict ledger =
        found
            .ledger()
            .withExamples(
                found.ledger().examples().stream()
                    .map(example -> withNearestFault(example, timeline, orders))
                    .toList());
    List<String> unchecked = new ArrayList<>(found.unchecked());
    unchecked.add(timeline.isEmpty() ? "any fault" : "other faults, or these at other moments");
    if (ledger.counts().rejected() == 0) {
      unchecked.add("dirty input");
    }
    if (dataSet.dirt().aborted() == 0) {
      unchecked.add(
          "whether the job reads aborted records, unless a kill left some: add --aborted 1%");
    }
    return new TrialOutcome(
        new Outcome(took, timeline, samples, ledger, Stream.ofNullable(found.doubt()).toList()),
        new OutputVerdict(ledger, found.guarantee(), found.passedOn(), found.doubt(), unchecked),
        log,
        found.doubt() == null ? List.of() : LogTail.of(log, TAIL_LINES));
  }

  /** Nearest in the run of orders, which unlike the clock has no gaps while a job recovers. */
  private static Finding withNearestFault(
      Finding example, List<FaultEvent> timeline, OrderGenerator orders) {
    long number = example.order() == null ? -1 : orders.numberIn(example.order().getBytes(UTF_8));
    return timeline.stream()
        .filter(event -> number >= 0 && event.firedAt() != null)
        .min(comparingLong(event -> Math.abs(event.ordersSent() - number)))
        .map(
            event ->
                new Finding(
                    example.kind(),
                    example.partition(),
                    example.offset(),
                    example.order(),
                    format(
                        "%s; nearest fault: %s at order %,d",
                        example.problem(), event.fault().label(), event.ordersSent())))
        .orElse(example);
  }
}
