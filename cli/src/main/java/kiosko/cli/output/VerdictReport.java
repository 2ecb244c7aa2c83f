package kiosko.cli.output;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.Stream;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.verdict.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * The result of {@code verify} or {@code simulate}, with its text and its JSON.
 *
 * @param external null for Kiosko's own job
 * @param run null for {@code verify}
 * @param explanation of a simulation of a user's job: why it failed, or the windows that it passed
 */
public record VerdictReport(
    Verdict verdict,
    @Nullable OutputVerdict external,
    @Nullable Outcome run,
    String headline,
    List<String> explanation,
    List<String> lines,
    ObjectNode json) {
  public boolean ok() {
    return external != null ? external.ok() : run != null ? run.ok() : verdict.ok();
  }

  /** The headline, and the causes of a failure, and its first example. */
  String summary() {
    return ok() || explanation.isEmpty()
        ? headline
        : Stream.concat(
                Stream.concat(
                    Stream.of(headline),
                    explanation.stream().filter(line -> !line.startsWith(" "))),
                verdict.examples().stream()
                    .limit(1)
                    .map(example -> "For example: " + example + "."))
            .collect(joining(" "));
  }

  /** Its examples and notes, and what it did not check. */
  List<String> remarks() {
    return Stream.concat(
            VerdictOutput.remarks(verdict).stream(),
            external == null ? Stream.empty() : external.scope().stream())
        .toList();
  }

  boolean isInconclusive() {
    return external != null
        ? external.inconclusiveReason() != null
        : verdict.pending() > 0 && verdict.missing() + verdict.doubled() + verdict.wrong() == 0;
  }
}
