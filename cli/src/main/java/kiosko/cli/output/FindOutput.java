package kiosko.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import kiosko.schemas.outcome.Reason;
import kiosko.tables.commit.Columns;
import kiosko.tables.query.OrderHistory;
import kiosko.tables.query.OrderHistory.Enriched;
import kiosko.tables.query.OrderHistory.Entry;
import kiosko.tables.query.OrderHistory.Rejected;
import org.jspecify.annotations.Nullable;

/** What became of each record of one order. {@code id} is as the user gave it. */
public record FindOutput(List<String> id, OrderHistory history) {
  private static final int MAX_ROWS_ACROSS = 4;
  private static final int MAX_CELL_WIDTH = 40;
  private static final int MAX_VALUE_WIDTH = 200;
  private static final Set<String> IN_HEADING =
      Set.of(Columns.PARTITION, Columns.OFFSET, Columns.SEQUENCE);
  private static final Set<String> OF_RESTATEMENT =
      Set.of(Columns.RESTATED_SEQUENCE, Columns.FIRST_DIMENSIONS_VERSION);

  public List<String> lines() {
    String order = "Order " + String.join(" ", id);
    if (history.isRemoved()) {
      return List.of(order + " was erased.");
    }
    if (history.records().isEmpty() && !history.blanked().isEmpty()) {
      return List.of(order + " has no record left: an erasure removed its rejected ones.");
    }
    if (history.records().isEmpty()) {
      return List.of(
          format(
              "%s is in neither table, as of commit %d. The job may not have read it yet%s.",
              order,
              history.commitSequence(),
              history.pipeline().shape().filters() ? ", or it was filtered" : ""));
    }
    List<String> lines = new ArrayList<>();
    lines.add(
        format(
            "%s has %s, as of commit %d.",
            order, counted(history.records().size(), "record"), history.commitSequence()));
    if (!history.blanked().isEmpty()) {
      lines.add("Erased from it: " + String.join(", ", new TreeSet<>(history.blanked())) + ".");
    }
    for (Entry entry : history.records()) {
      lines.add("");
      lines.add(
          format(
              "Partition %d, offset %d: %s, in commit %d",
              entry.place().partition(),
              entry.place().offset(),
              outcomeOf(entry),
              entry.place().commitSequence()));
      lines.addAll(entry instanceof Rejected reject ? linesOf(reject) : linesOf((Enriched) entry));
    }
    return lines;
  }

  public ObjectNode json() {
    ObjectNode json = Json.object().put("commit_sequence", history.commitSequence());
    id.forEach(json.putArray("id")::add);
    new TreeSet<>(history.blanked())
        .forEach(json.put("erased", history.isRemoved()).putArray("blanked")::add);
    ArrayNode records = json.putArray("records");
    for (Entry entry : history.records()) {
      ObjectNode record =
          records
              .addObject()
              .put("partition", entry.place().partition())
              .put("offset", entry.place().offset())
              .put("commit_sequence", entry.place().commitSequence());
      if (entry instanceof Rejected reject) {
        record
            .put("outcome", reject.reason().label())
            .put("detail", reject.detail())
            .put("certain", reject.isCertain())
            .put("value", valueOf(reject));
      } else if (entry instanceof Enriched enriched) {
        ArrayNode rows =
            record
                .put("outcome", "enriched")
                .put("current", enriched.isHighest() && !enriched.isDeletion())
                .putArray("rows");
        enriched.rows().forEach(row -> rows.add(Json.row(history.columns(), row)));
      }
    }
    return json;
  }

  private String outcomeOf(Entry entry) {
    if (entry instanceof Enriched enriched) {
      return !history.pipeline().hasVersions()
          ? "enriched"
          : !enriched.isHighest()
              ? "enriched, and replaced by a higher version"
              : enriched.isDeletion() ? "enriched, and deletes the order" : "enriched, and current";
    }
    return "rejected as " + ((Rejected) entry).reason().label();
  }

  private static List<String> linesOf(Rejected reject) {
    List<String> lines = new ArrayList<>(List.of("  " + reject.detail() + "."));
    String value = valueOf(reject);
    if (value != null && reject.reason() == Reason.MALFORMED) {
      lines.add("  " + TextTable.fit(value, MAX_VALUE_WIDTH));
    }
    if (!reject.isCertain()) {
      lines.add("  Its id cannot be read, but its bytes contain this one.");
    }
    return lines;
  }

  /** An order has too many columns for a line, so each row is a column here. */
  private List<String> linesOf(Enriched enriched) {
    List<List<@Nullable Object>> shown = enriched.rows().stream().limit(MAX_ROWS_ACROSS).toList();
    TextTable table = new TextTable(column -> false);
    for (int i = 0; i < history.columns().size(); i++) {
      List<String> cells = new ArrayList<>(List.of(history.columns().get(i)));
      for (List<@Nullable Object> row : shown) {
        Object value = row.get(i);
        cells.add(Figures.cell(value, MAX_CELL_WIDTH));
      }
      boolean isUnused = OF_RESTATEMENT.contains(cells.get(0)) && shown.get(0).get(i) == null;
      if (!IN_HEADING.contains(cells.get(0)) && !isUnused) {
        table.add(cells);
      }
    }
    List<String> lines = new ArrayList<>(table.lines("  "));
    if (shown.size() < enriched.rows().size()) {
      lines.add(format("  --json has all %,d items.", enriched.rows().size()));
    }
    return lines;
  }

  private static @Nullable String valueOf(Rejected reject) {
    return reject.value() == null ? null : new String(reject.value(), UTF_8);
  }
}
