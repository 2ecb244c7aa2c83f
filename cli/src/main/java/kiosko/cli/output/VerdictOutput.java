package kiosko.cli.output;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.simulator.verdict.CurrentCounts;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.NotReadAgain;
import kiosko.simulator.verdict.PublishedCounts;
import kiosko.simulator.verdict.SeedCheck;
import kiosko.simulator.verdict.Verdict;
import org.jspecify.annotations.Nullable;

/** An audit's verdict, for people and for programs. */
public final class VerdictOutput {
  private VerdictOutput() {}

  public static VerdictReport of(Verdict verdict) {
    return new VerdictReport(
        verdict, null, null, VerdictLine.of(verdict), List.of(), lines(verdict), json(verdict));
  }

  static List<String> lines(Verdict verdict) {
    return Stream.concat(Stream.of(VerdictLine.of(verdict), ""), details(verdict).stream())
        .toList();
  }

  /** The counts in two columns, and then the remarks. */
  static List<String> details(Verdict verdict) {
    List<Map.Entry<String, Long>> entries = List.copyOf(counts(verdict).entrySet());
    TextTable table = new TextTable(column -> column % 2 == 1);
    int rows = (entries.size() + 1) / 2;
    for (int row = 0; row < rows; row++) {
      List<String> cells = new ArrayList<>();
      for (int i = row; i < entries.size(); i += rows) {
        cells.add((i == row ? "" : "   ") + entries.get(i).getKey());
        cells.add(grouped(entries.get(i).getValue()));
      }
      table.add(cells);
    }
    List<String> lines = new ArrayList<>(table.lines("  "));
    if (!remarks(verdict).isEmpty()) {
      lines.add("");
      remarks(verdict).forEach(remark -> lines.add("  " + remark));
    }
    return lines;
  }

  static Map<String, Long> counts(Verdict verdict) {
    Map<String, Long> counts = new LinkedHashMap<>();
    counts.put("records", verdict.records());
    counts.put("enriched", verdict.counts().enriched());
    Stream.of(Reason.values())
        .forEach(reason -> counts.put(reason.label(), verdict.counts().of(reason)));
    if (verdict.counts().filtered() > 0) {
      counts.put("filtered", verdict.counts().filtered());
    }
    if (verdict.counts().rows() != verdict.counts().enriched()) {
      counts.put("rows", verdict.counts().rows());
    }
    counts.put("expired", verdict.expired());
    counts.put("skipped", verdict.skipped());
    counts.put("pending", verdict.pending());
    counts.put("missing", verdict.missing());
    counts.put("doubled", verdict.doubled());
    counts.put("wrong", verdict.wrong());
    counts.putAll(Maps.filterValues(rareCounts(verdict), count -> count > 0));
    return counts;
  }

  /** The text shows these only when they are not zero; the JSON always has them. */
  private static Map<String, Long> rareCounts(Verdict verdict) {
    return ImmutableMap.of(
        "beyond_window", verdict.beyondWindow(),
        "erased", verdict.counts().erased(),
        "legacy", verdict.legacy(),
        "damaged", (long) verdict.caveats().damage().size());
  }

  static List<String> remarks(Verdict verdict) {
    List<String> remarks = new ArrayList<>(seedRemarks(verdict.seed()));
    verdict.examples().forEach(example -> remarks.add(example.toString()));
    remarks.addAll(verdict.notes());
    return remarks;
  }

  static ObjectNode json(Verdict verdict) {
    ObjectNode json = Json.object().put("ok", verdict.ok());
    counts(verdict).forEach(json::put);
    rareCounts(verdict).forEach(json::put);
    CurrentCounts current = verdict.current();
    if (current != null) {
      json.putObject("current")
          .put("commit_sequence", current.sequence())
          .put("orders", current.orders())
          .put("rows", current.rows())
          .put("rows_behind", current.rowsBehind())
          .put("newest_rejected", current.newestRejected());
    }
    PublishedCounts published = verdict.published();
    if (published != null) {
      json.putObject("published")
          .put("topic", published.topic())
          .put("rows", published.rows())
          .put("rows_behind", published.rowsBehind());
    }
    json.put("filtered", verdict.counts().filtered())
        .put("rows", verdict.counts().rows())
        .put("tombstones", verdict.caveats().tombstones())
        .put("rejected_share", verdict.rejectedShare().share())
        .put("too_many_rejected", verdict.rejectedShare().isTooHigh());
    verdict.caveats().unread().forEach(json.putArray("unread")::add);
    verdict.caveats().incomplete().forEach(json.putArray("incomplete")::add);
    NotReadAgain earlier = verdict.caveats().notReadAgain();
    if (earlier != null) {
      json.putObject("not_read_again")
          .put("records", earlier.records())
          .put("passed_at_commit", earlier.sequence())
          .put("passed_at", earlier.at().toString())
          .put("unchanged_files", earlier.unchangedFiles());
    }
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
          .put("kind", Json.name(finding.kind()))
          .put("order", finding.order())
          .put("partition", finding.partition() < 0 ? null : finding.partition())
          .put("offset", finding.partition() < 0 ? null : finding.offset())
          .put("problem", finding.problem());
    }
    verdict.notes().forEach(json.putArray("notes")::add);
    return json;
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
    String orders =
        expected.rows() == expected.enriched() && expected.filtered() == 0
            ? counted(expected.enriched(), "order")
            : format(
                "%s in %s, %,d records to filter",
                counted(expected.enriched(), "order version"),
                counted(expected.rows(), "row"),
                expected.filtered());
    String found =
        seed.absent() == 0
            ? "all are in the topic, byte for byte"
            : grouped(seed.absent()) + " are not in the topic " + seed.firstAbsent();
    List<String> remarks = new ArrayList<>();
    String subject =
        seed.seeds().size() == 1 ? "Seed " + seeds + " gives" : "Seeds " + seeds + " give";
    remarks.add(format("%s %s%s: %s.", subject, orders, dirt, found));
    if (seed.others() > 0) {
      remarks.add(format("The topic has %s besides.", counted(seed.others(), "record")));
    }
    if (seed.miscounted() > 0) {
      remarks.add(format("The counts differ from the seed's by %,d.", seed.miscounted()));
    }
    return remarks;
  }
}
