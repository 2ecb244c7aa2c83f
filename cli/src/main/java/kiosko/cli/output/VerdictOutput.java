package kiosko.cli.output;

import static java.util.stream.Collectors.joining;
import static kiosko.schemas.text.Text.counted;
import static kiosko.schemas.text.Text.format;
import static kiosko.schemas.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.audit.Verdict;
import kiosko.audit.finding.Finding;
import kiosko.audit.seed.SeedCheck;
import kiosko.tables.ledger.Counts;
import kiosko.tables.ledger.Reason;
import org.jspecify.annotations.Nullable;

/** An audit's verdict, for people and for programs. */
public final class VerdictOutput {
  private VerdictOutput() {}

  public static Judgement of(Verdict verdict) {
    return new Judgement(headline(verdict), lines(verdict), json(verdict));
  }

  public static List<String> lines(Verdict verdict) {
    return Stream.concat(Stream.of(headline(verdict), ""), details(verdict).stream()).toList();
  }

  /** The ledger in two columns, and then the remarks. */
  static List<String> details(Verdict verdict) {
    List<Map.Entry<String, Long>> entries = List.copyOf(ledger(verdict).entrySet());
    TextTable table = new TextTable(column -> column % 2 == 1);
    for (int left = 0, right = entries.size() / 2; right < entries.size(); left++, right++) {
      table.add(
          entries.get(left).getKey(),
          grouped(entries.get(left).getValue()),
          "   " + entries.get(right).getKey(),
          grouped(entries.get(right).getValue()));
    }
    List<String> lines = new ArrayList<>(table.lines("  "));
    if (!remarks(verdict).isEmpty()) {
      lines.add("");
      remarks(verdict).forEach(remark -> lines.add("  " + remark));
    }
    return lines;
  }

  public static Map<String, Long> ledger(Verdict verdict) {
    Map<String, Long> ledger = new LinkedHashMap<>();
    ledger.put("records", verdict.records());
    ledger.put("enriched", verdict.counts().enriched());
    Stream.of(Reason.values())
        .forEach(reason -> ledger.put(reason.label(), verdict.counts().of(reason)));
    ledger.put("expired", verdict.expired());
    ledger.put("skipped", verdict.skipped());
    ledger.put("pending", verdict.pending());
    ledger.put("missing", verdict.missing());
    ledger.put("doubled", verdict.doubled());
    ledger.put("wrong", verdict.wrong());
    return ledger;
  }

  public static List<String> remarks(Verdict verdict) {
    return Stream.of(
            seedRemarks(verdict.seed()),
            verdict.examples().stream().map(Finding::toString).toList(),
            verdict.notes())
        .flatMap(List::stream)
        .toList();
  }

  public static ObjectNode json(Verdict verdict) {
    ObjectNode json = Json.object().put("ok", verdict.ok());
    ledger(verdict).forEach(json::put);
    json.put("beyond_window", verdict.beyondWindow());
    SeedCheck seed = verdict.seed();
    if (seed != null) {
      ObjectNode check =
          json.putObject("seed").put("absent", seed.absent()).put("others", seed.others());
      seed.seeds().forEach(check.putArray("seeds")::add);
      Json.putCounts(check.putObject("expected"), seed.expected());
    }
    ArrayNode examples = json.putArray("examples");
    for (Finding finding : verdict.examples()) {
      examples
          .addObject()
          .put("kind", finding.kind().name().toLowerCase(Locale.ROOT))
          .put("order", finding.order())
          .put("partition", finding.partition() < 0 ? null : finding.partition())
          .put("offset", finding.partition() < 0 ? null : finding.offset())
          .put("problem", finding.problem());
    }
    verdict.notes().forEach(json.putArray("notes")::add);
    return json;
  }

  static String headline(Verdict verdict) {
    if (verdict.ok()) {
      return verdict.beyondWindow() > 0
          ? format(
              "PASS: every record is accounted for, but %s came again beyond the duplicate window.",
              counted(verdict.beyondWindow(), "id"))
          : format(
              "PASS: %s enriched exactly once; every record accounted for.",
              counted(verdict.counts().enriched(), "order"));
    }
    Map<String, Long> failures = new LinkedHashMap<>();
    failures.put("missing", verdict.missing());
    failures.put("doubled", verdict.doubled());
    failures.put("wrong", verdict.wrong());
    failures.put("not yet read by the job", verdict.pending());
    failures.put("in conflict", verdict.conflictsAllowed() ? 0 : verdict.counts().conflict());
    return failures.entrySet().stream()
        .filter(entry -> entry.getValue() > 0)
        .map(entry -> grouped(entry.getValue()) + " " + entry.getKey())
        .collect(joining(", ", "FAIL: ", "."));
  }

  private static List<String> seedRemarks(@Nullable SeedCheck seed) {
    if (seed == null) {
      return List.of();
    }
    Counts expected = seed.expected();
    String seeds = seed.seeds().stream().map(String::valueOf).collect(joining(", "));
    String dirt =
        expected.rejected() == 0
            ? ""
            : format(
                " and %,d duplicate, %,d unmatched and %,d malformed records",
                expected.duplicate(), expected.unmatched(), expected.malformed());
    List<String> remarks = new ArrayList<>();
    remarks.add(
        format(
            "Seed %s gives %s%s: %s.",
            seeds,
            counted(expected.enriched(), "order"),
            dirt,
            seed.absent() == 0
                ? "all are in the topic, byte for byte"
                : grouped(seed.absent()) + " are not in the topic " + seed.firstAbsent()));
    if (seed.others() > 0) {
      remarks.add(format("The topic has %s besides.", counted(seed.others(), "record")));
    }
    if (seed.miscounted() > 0) {
      remarks.add(format("The rejects differ from the seed's by %,d.", seed.miscounted()));
    }
    return remarks;
  }
}
