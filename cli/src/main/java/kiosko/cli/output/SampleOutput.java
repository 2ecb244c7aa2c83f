package kiosko.cli.output;

import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static kiosko.core.text.Text.grouped;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.inputs.dimension.Dimension;
import kiosko.job.DryRun;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.outcome.RejectCause;
import kiosko.schemas.value.Field;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.jspecify.annotations.Nullable;

/** What the job would make of some records, with that many examples of each outcome. */
public record SampleOutput(DimensionSnapshot snapshot, List<DryRun.Result> results, long examples) {
  private static final int MAX_CELL_WIDTH = 24;
  private static final int MAX_ROWS_ACROSS = 4;
  // A duplicate is no sign of a mistake.
  private static final List<Reason> REASONS =
      List.of(Reason.MALFORMED, Reason.UNMATCHED, Reason.CONFLICT);

  private record MatchRate(String dimension, long lookups, long matched) {}

  public boolean ok() {
    return rows().anyMatch(row -> !isDeletion(row));
  }

  List<String> lines() {
    List<String> lines = new ArrayList<>(List.of(""));
    String outcomes =
        outcomes().entrySet().stream()
            .filter(each -> each.getValue() > 0)
            .map(each -> grouped(each.getValue()) + " " + each.getKey())
            .collect(joining(", "));
    lines.add(
        results.isEmpty()
            ? "There are no records to try."
            : format(
                "Of the first %s, the job would make: %s; %s in enriched. Nothing was written.",
                counted(results.size(), "record"), outcomes, counted(rows().count(), "row")));
    if (snapshot.pipeline().shape().deleted() != null || snapshot.pipeline().shape().envelope()) {
      lines.add(format("Of the enriched records, %,d would delete their order.", deletions()));
    }
    if (!ok() && withOutcome(DryRun.Result.FILTERED).findAny().isPresent()) {
      lines.add(
          "No order would be enriched. To see what the filtered records hold, run this without where.");
    }
    List<List<@Nullable String>> first =
        rows().filter(row -> !isDeletion(row)).limit(Math.min(examples, MAX_ROWS_ACROSS)).toList();
    if (!first.isEmpty()) {
      // An order has too many columns for a line, so each row is a column here.
      TextTable table = new TextTable(column -> false);
      List<String> names = Field.names(snapshot.columns());
      for (int i = 0; i < names.size(); i++) {
        List<String> cells = new ArrayList<>(List.of(names.get(i)));
        for (List<@Nullable String> row : first) {
          cells.add(TextTable.fit(String.valueOf(row.get(i)), MAX_CELL_WIDTH));
        }
        table.add(cells);
      }
      lines.add("");
      lines.addAll(table.lines("  "));
    }
    List<String> findings =
        Stream.concat(
                matchRates().stream()
                    .filter(rate -> rate.lookups > 0)
                    .map(
                        rate ->
                            format(
                                "  %s matches %,d of %,d (%d%%).",
                                rate.dimension,
                                rate.matched,
                                rate.lookups,
                                100 * rate.matched / rate.lookups)),
                causes()
                    .map(
                        same ->
                            format(
                                "  %,d %s, such as partition %d, offset %d: %s.",
                                same.size(),
                                same.get(0).outcome(),
                                same.get(0).partition(),
                                same.get(0).offset(),
                                requireNonNull(same.get(0).detail()))))
            .toList();
    if (!findings.isEmpty()) {
      lines.add("");
      lines.addAll(findings);
    }
    long hidden = REASONS.stream().flatMap(this::causes).count() - causes().count();
    if (hidden > 0) {
      lines.add(format("  To see the %s, raise --rows.", counted(hidden, "rarer cause")));
    }
    return lines;
  }

  ObjectNode json() {
    ObjectNode json = Json.object().put("records", results.size());
    outcomes().forEach(json::put);
    json.put("deletions", deletions());
    ArrayNode first = json.put("rows", rows().count()).putArray("first_rows");
    List<String> names = Field.names(snapshot.columns());
    rows()
        .limit(examples)
        .forEach(
            row -> {
              ObjectNode values = first.addObject();
              IntStream.range(0, names.size()).forEach(i -> values.put(names.get(i), row.get(i)));
            });
    ArrayNode dimensions = json.putArray("dimensions");
    matchRates()
        .forEach(
            rate ->
                dimensions
                    .addObject()
                    .put("name", rate.dimension)
                    .put("lookups", rate.lookups)
                    .put("matched", rate.matched));
    ArrayNode causes = json.putArray("causes");
    causes()
        .forEach(
            same ->
                causes
                    .addObject()
                    .put("reason", same.get(0).outcome())
                    .put("records", same.size())
                    .put("partition", same.get(0).partition())
                    .put("offset", same.get(0).offset())
                    .put("detail", same.get(0).detail()));
    return json;
  }

  private Map<String, Long> outcomes() {
    Map<String, Long> counts = new LinkedHashMap<>();
    Stream.concat(
            Stream.of(DryRun.Result.ENRICHED, DryRun.Result.FILTERED),
            Stream.of(Reason.values()).map(Reason::label))
        .forEach(outcome -> counts.put(outcome, withOutcome(outcome).count()));
    return counts;
  }

  private Stream<List<@Nullable String>> rows() {
    return results.stream().flatMap(result -> result.rows().stream());
  }

  private long deletions() {
    return rows().filter(this::isDeletion).count();
  }

  private boolean isDeletion(List<@Nullable String> row) {
    return snapshot.pipeline().hasVersions()
        && "true".equals(row.get(snapshot.pipeline().deletedOrdinal()));
  }

  private List<MatchRate> matchRates() {
    Multiset<DryRun.Lookup> lookups =
        results.stream()
            .flatMap(result -> result.lookups().stream())
            .collect(ImmutableMultiset.toImmutableMultiset());
    List<MatchRate> rates = new ArrayList<>();
    for (Dimension dimension : snapshot.loaded().dimensions()) {
      long matched = lookups.count(new DryRun.Lookup(rates.size(), true));
      rates.add(
          new MatchRate(
              dimension.name(),
              matched + lookups.count(new DryRun.Lookup(rates.size(), false)),
              matched));
    }
    return rates;
  }

  private Stream<List<DryRun.Result>> causes() {
    return REASONS.stream().flatMap(reason -> causes(reason).limit(examples));
  }

  /** The rejects whose details differ only in their values, the commonest first. */
  private Stream<List<DryRun.Result>> causes(Reason reason) {
    return withOutcome(reason.label())
        .collect(
            groupingBy(
                result -> RejectCause.of(reason, requireNonNull(result.detail())),
                LinkedHashMap::new,
                toList()))
        .values()
        .stream()
        .sorted(comparingInt(same -> -same.size()));
  }

  private Stream<DryRun.Result> withOutcome(String outcome) {
    return results.stream().filter(result -> result.outcome().equals(outcome));
  }
}
