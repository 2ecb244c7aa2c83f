package kiosko.cli.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.job.correct.Differences;
import kiosko.job.correct.Restatement;
import kiosko.schemas.pipeline.Publication;
import kiosko.tables.correction.Correction;

/** What a restatement would change, and what it has. */
public record RestateOutput(Restatement restatement) {
  private static final int MAX_VALUE_WIDTH = 30;

  public List<String> plan() {
    Differences found = restatement.differences();
    List<String> lines = new ArrayList<>();
    if (found.failedRows() > 0) {
      lines.add(
          format(
              "Of %s, %,d would be unmatched or fail an expression:",
              counted(found.comparedRows(), "row"), found.failedRows()));
      found
          .failures()
          .forEach(
              row ->
                  lines.add(
                      format(
                          "  %s (partition %d, offset %d): %s",
                          row.id(), row.partition(), row.offset(), row.problem())));
      return lines;
    }
    lines.add(
        format(
            "Of %s, %,d would change.", counted(found.comparedRows(), "row"), found.changedRows()));
    TextTable table = new TextTable(column -> column == 1);
    for (Differences.ColumnChange change : found.columns()) {
      table.add(change.column(), counted(change.rows(), "row"), "such as " + example(change));
    }
    lines.addAll(table.lines("  "));
    found
        .exampleOfOtherItem()
        .ifPresent(
            change ->
                lines.add(
                    format(
                        "That includes %s that --where does not match, in the same orders: such as %s %s.",
                        counted(found.otherItems(), "item"), change.column(), example(change))));
    if (!restatement.changedExpressions().isEmpty()) {
      lines.add(
          format(
              "New orders would get the new expression of %s too. Any row that is not restated keeps its value.",
              String.join(", ", restatement.changedExpressions())));
    }
    return lines;
  }

  public List<String> result(Correction done) {
    Publication publish = restatement.pipeline().publish();
    return List.of(
        format(
            "Changed %s, in commit %d.%s",
            counted(restatement.differences().changedRows(), "row"),
            done.commitSequence(),
            publish == null
                ? ""
                : format(
                    " The next enrich sends their records to %s again: %s.",
                    publish.topic(), counted(done.rows(), "row"))));
  }

  public ObjectNode json(Optional<Correction> done) {
    Differences found = restatement.differences();
    ObjectNode json =
        Json.object()
            .put("applied", done.isPresent())
            .put("commit_sequence", done.map(Correction::commitSequence).orElse(null))
            .put("matched_rows", found.comparedRows())
            .put("changed_rows", found.changedRows())
            .put("changed_other_items", found.otherItems())
            .put("failed_rows", found.failedRows());
    ArrayNode columns = json.putArray("columns");
    found
        .columns()
        .forEach(
            change ->
                columns
                    .addObject()
                    .put("name", change.column())
                    .put("rows", change.rows())
                    .put("from", change.from())
                    .put("to", change.to()));
    restatement.changedExpressions().forEach(json.putArray("changed_expressions")::add);
    ArrayNode failures = json.putArray("failures");
    found
        .failures()
        .forEach(
            row ->
                failures
                    .addObject()
                    .put("id", row.id())
                    .put("partition", row.partition())
                    .put("offset", row.offset())
                    .put("problem", row.problem()));
    return json;
  }

  private static String example(Differences.ColumnChange change) {
    return TextTable.fit(change.from(), MAX_VALUE_WIDTH)
        + " → "
        + TextTable.fit(change.to(), MAX_VALUE_WIDTH);
  }
}
