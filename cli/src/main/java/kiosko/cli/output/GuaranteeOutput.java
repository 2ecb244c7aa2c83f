package kiosko.cli.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import kiosko.simulator.external.ExternalOutcome;
import kiosko.simulator.output.Guarantee;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.verdict.Verdict;

/** The verdict on a user's job, for people and for programs. */
public final class GuaranteeOutput {
  private GuaranteeOutput() {}

  public static VerdictReport of(OutputVerdict verdict) {
    List<String> lines = new ArrayList<>(List.of(headline(verdict), ""));
    lines.addAll(details(verdict));
    ObjectNode json = addTo(VerdictOutput.json(verdict.audit()), verdict);
    return new VerdictReport(verdict.audit(), verdict, null, headline(verdict), lines, json);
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
    lines.addAll(List.of("", headline(verdict), log, "Repeat it with: " + repeat));
    ObjectNode json =
        addTo(OutcomeOutput.json(outcome.run(), repeat), verdict)
            .put("job_log", outcome.log().toString());
    outcome.logTail().forEach(json.putArray("job_log_tail")::add);
    return new VerdictReport(
        verdict.audit(), verdict, outcome.run(), headline(verdict), lines, json);
  }

  private static String headline(OutputVerdict verdict) {
    Verdict found = verdict.audit();
    if (verdict.inconclusiveReason() != null) {
      return "INCONCLUSIVE: "
          + verdict.inconclusiveReason()
          + (found.doubled() == 0 ? "" : format(" It has already doubled %,d.", found.doubled()));
    }
    return format(
        "%s: %s. Of %s, %,d lost and %,d doubled%s%s.",
        verdict.ok() ? "PASS" : "FAIL",
        verdict.guarantee() == Guarantee.NEITHER
            ? "neither at least once nor at most once"
            : verdict.guarantee().label(),
        counted(found.counts().enriched() + found.missing(), "order"),
        found.missing(),
        found.doubled(),
        found.wrong() == 0
            ? ""
            : "; " + counted(found.wrong(), "row") + " with no committed order behind",
        verdict.resendsRepeated() == 0
            ? ""
            : format("; %,d that the producer resent are passed on", verdict.resendsRepeated()));
  }

  private static List<String> details(OutputVerdict verdict) {
    List<String> lines = new ArrayList<>(VerdictOutput.details(verdict.audit()));
    lines.add("");
    notChecked(verdict).forEach(line -> lines.add("  " + line));
    return lines;
  }

  static List<String> notChecked(OutputVerdict verdict) {
    return verdict.unchecked().stream().map(what -> "Not checked: " + what + ".").toList();
  }

  private static ObjectNode addTo(ObjectNode json, OutputVerdict verdict) {
    json.put("ok", verdict.ok())
        .put("verdict", verdict.guarantee().name().toLowerCase(Locale.ROOT))
        .put("doubt", verdict.inconclusiveReason())
        .put("passed_on", verdict.resendsRepeated());
    verdict.unchecked().forEach(json.putArray("not_checked")::add);
    return json;
  }
}
