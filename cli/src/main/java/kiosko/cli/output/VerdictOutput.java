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
import org.jspecify.annotations.Nullable;

/** An audit's verdict, for people and for programs. */
public final class VerdictOutput {
  private VerdictOutput() {}

  public static List<String> lines(Verdict verdict) {
    return Stream.concat(Stream.of(headline(verdict), ""), details(verdict).stream()).toList();
  }

  static List<String> details(Verdict verdict) {
    TextTable ledger = new TextTable(column -> column % 2 == 1);
    Counts counts = verdict.counts();
    ledger.add("records", grouped(verdict.records()), "   missing", grouped(verdict.missing()));
    ledger.add("enriched", grouped(counts.enriched()), "   doubled", grouped(verdict.doubled()));
    ledger.add("duplicate", grouped(counts.duplicate()), "   wrong", grouped(verdict.wrong()));
    ledger.add("conflict", grouped(counts.conflict()), "   pending", grouped(verdict.pending()));
    ledger.add("unmatched", grouped(counts.unmatched()), "   expired", grouped(verdict.expired()));
    ledger.add("malformed", grouped(counts.malformed()), "   skipped", grouped(verdict.skipped()));

    List<String> lines = new ArrayList<>(ledger.lines("  "));
    List<String> remarks =
        Stream.of(
                seedRemarks(verdict.seed()),
                verdict.examples().stream().map(Finding::toString).toList(),
                verdict.notes())
            .flatMap(List::stream)
            .toList();
    if (!remarks.isEmpty()) {
      lines.add("");
      remarks.forEach(remark -> lines.add("  " + remark));
    }
    return lines;
  }

  public static ObjectNode json(Verdict verdict) {
    ObjectNode json =
        Json.putCounts(
            Json.object().put("ok", verdict.ok()).put("records", verdict.records()),
            verdict.counts());
    json.put("expired", verdict.expired())
        .put("skipped", verdict.skipped())
        .put("pending", verdict.pending())
        .put("missing", verdict.missing())
        .put("doubled", verdict.doubled())
        .put("wrong", verdict.wrong())
        .put("beyond_window", verdict.beyondWindow());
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
          .put("partition", finding.partition())
          .put("offset", finding.offset())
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
