package kiosko.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import kiosko.simulator.external.Cause;
import kiosko.simulator.external.ExternalOutcome;
import kiosko.simulator.output.OutputVerdict;

/** The verdict on a user's job, for people and for programs. */
public final class GuaranteeOutput {
  private GuaranteeOutput() {}

  public static VerdictReport of(OutputVerdict verdict) {
    List<String> lines = new ArrayList<>(List.of(verdict.headline(), ""));
    lines.addAll(details(verdict));
    ObjectNode json = addTo(VerdictOutput.json(verdict.audit()), verdict);
    return new VerdictReport(
        verdict.audit(), verdict, null, verdict.headline(), List.of(), lines, json);
  }

  public static VerdictReport of(ExternalOutcome outcome, String repeat) {
    OutputVerdict verdict = outcome.verdict();
    List<String> lines = new ArrayList<>(OutcomeOutput.timeline(outcome.run()));
    lines.addAll(details(verdict));
    if (!outcome.logTail().isEmpty()) {
      lines.addAll(List.of("", "  The job's log ends with:"));
      outcome.logTail().forEach(line -> lines.add("    " + line.replace('\t', ' ')));
    }
    String log = "The job's own output is in " + Figures.path(outcome.log()) + ".";
    lines.addAll(List.of("", verdict.headline()));
    outcome.explanation().forEach(line -> lines.add("  " + line));
    lines.addAll(List.of(log, "Repeat it with: " + repeat));
    ObjectNode json =
        addTo(OutcomeOutput.json(outcome.run(), repeat), verdict)
            .put("job_log", outcome.log().toString());
    outcome.logTail().forEach(json.putArray("job_log_tail")::add);
    outcome.run().windows().stream().map(Json::name).forEach(json.putArray("windows")::add);
    ArrayNode causes = json.putArray("causes");
    for (Cause cause : outcome.causes()) {
      causes
          .addObject()
          .put("flaw", Json.name(cause.flaw()))
          .put("window", cause.window() == null ? null : Json.name(cause.window()))
          .put("sentence", cause.sentence())
          .put("cure", cause.flaw().cure());
    }
    return new VerdictReport(
        verdict.audit(),
        verdict,
        outcome.run(),
        verdict.headline(),
        outcome.explanation(),
        lines,
        json);
  }

  private static List<String> details(OutputVerdict verdict) {
    List<String> lines = new ArrayList<>(VerdictOutput.details(verdict.audit()));
    lines.add("");
    verdict.scope().forEach(line -> lines.add("  " + line));
    return lines;
  }

  private static ObjectNode addTo(ObjectNode json, OutputVerdict verdict) {
    json.put("ok", verdict.ok())
        .put("verdict", Json.name(verdict.guarantee()))
        .put("doubt", verdict.inconclusiveReason())
        .put("passed_on", verdict.resendsRepeated());
    verdict.compared().forEach(json.putArray("compared")::add);
    verdict.unchecked().forEach(json.putArray("not_checked")::add);
    return json;
  }
}
