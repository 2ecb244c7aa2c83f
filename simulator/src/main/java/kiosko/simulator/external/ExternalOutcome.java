package kiosko.simulator.external;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;
import static kiosko.core.failure.Setting.ABORTED;
import static kiosko.core.text.Text.format;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.generate.OrderGenerator;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.runner.FaultEvent;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;

/**
 * How a simulation of a user's job went.
 *
 * @param log all that the job printed
 * @param logTail the log's last lines if the run is inconclusive, since they often say why
 */
public record ExternalOutcome(Outcome run, OutputVerdict verdict, Path log, List<String> logTail) {
  /** Adds to the audit's verdict what only the run knows: its faults, and what it left untried. */
  static OutputVerdict explain(OutputVerdict found, List<FaultEvent> events, DataSet dataSet) {
    OrderGenerator orders =
        new OrderGenerator(DataSet.of(dataSet.seed(), Catalog.KIOSKO, Dirt.NONE));
    List<Finding> examples =
        found.audit().examples().stream().map(it -> withNearestFault(it, events, orders)).toList();
    Verdict verdict = found.audit().withExamples(examples);
    List<String> unchecked = new ArrayList<>(found.unchecked());
    unchecked.add(events.isEmpty() ? "any fault" : "other faults, or these at other moments");
    if (verdict.counts().rejected() == 0) {
      unchecked.add("dirty input");
    }
    if (dataSet.dirt().aborted() == 0) {
      unchecked.add(
          "whether the job reads aborted records, unless a kill left some: add " + ABORTED + " 1%");
    }
    return new OutputVerdict(
        verdict, found.guarantee(), found.resendsRepeated(), found.inconclusiveReason(), unchecked);
  }

  /** Nearest by order number, not by time: few orders are sent while a job recovers. */
  private static Finding withNearestFault(
      Finding example, List<FaultEvent> events, OrderGenerator orders) {
    long number =
        example.order() == null
            ? -1
            : orders.numberIn(ByteBuffer.wrap(example.order().getBytes(UTF_8)));
    String problem =
        events.stream()
            .filter(event -> number >= 0 && event.firedAt() != null)
            .min(comparingLong(event -> Math.abs(event.ordersSent() - number)))
            .map(
                it ->
                    format("; nearest fault: %s at order %,d", it.fault().label(), it.ordersSent()))
            .map(example.problem()::concat)
            .orElse(example.problem());
    return new Finding(
        example.kind(), example.partition(), example.offset(), example.order(), problem);
  }
}
