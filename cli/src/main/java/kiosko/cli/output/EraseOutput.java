package kiosko.cli.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.job.correct.Erasure;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Publication;
import kiosko.tables.correction.Correction;

/** What an erasure would remove, what it has, and what it cannot reach. */
public record EraseOutput(Erasure.Plan erasure) {
  public List<String> plan() {
    Counts records = erasure.records();
    List<String> lines = new ArrayList<>();
    lines.add(
        erasure.orders() == 0
            ? "No order matches, but the bytes of some malformed records do. They would be removed for good:"
            : erasure.columns().isEmpty()
                ? format("%s would be removed for good:", counted(erasure.orders(), "order"))
                : format(
                    "%s would lose %s for good:",
                    counted(erasure.orders(), "order"), String.join(", ", erasure.columns())));
    lines.add(
        format(
            "  enriched  %s, of %s",
            counted(records.rows(), "row"), counted(records.enriched(), "record")));
    if (records.rejected() > 0) {
      lines.add(
          "  rejected  "
              + Figures.rejects(records)
              + (erasure.columns().isEmpty() ? "" : "; removed whole"));
    }
    if (erasure.unsearched() > 0) {
      lines.add(
          format(
              "%s would stay unsearched: in one that cannot be decoded, only a field's text or long number can be found, given with = or IN.",
              counted(erasure.unsearched(), "malformed record")));
    }
    lines.add("Every earlier version of the tables would be deleted too.");
    return lines;
  }

  public List<String> result(Correction done) {
    return Stream.concat(
            Stream.of(format("Erased, in commit %d. Kiosko cannot reach:", done.commitSequence())),
            outOfReach().stream().map(place -> "  " + place))
        .toList();
  }

  public ObjectNode json(Optional<Correction> done) {
    ObjectNode json =
        Json.object()
            .put("applied", done.isPresent())
            .put("commit_sequence", done.map(Correction::commitSequence).orElse(null))
            .put("orders", erasure.orders())
            .put("enriched", erasure.records().enriched())
            .put("rows", erasure.records().rows())
            .put("malformed_unsearched", erasure.unsearched())
            .put("rows_unsearched", erasure.olderRows());
    Stream.of(Reason.values())
        .forEach(reason -> json.put(reason.label(), erasure.records().of(reason)));
    erasure.columns().forEach(json.putArray("columns")::add);
    outOfReach().forEach(json.putArray("out_of_reach")::add);
    return json;
  }

  private List<String> outOfReach() {
    List<String> places = new ArrayList<>();
    places.add(
        format("the input topic %s, until its retention removes the records", erasure.topic()));
    Publication publish = erasure.pipeline().publish();
    if (publish != null) {
      places.add(format("what was published to %s, and its readers", publish.topic()));
    }
    places.add("backups and copies of the tables, and a bucket's old versions");
    if (!erasure.pipeline().dimensions().isEmpty()) {
      places.add("the dimensions and their stored snapshots, if one holds personal data");
    }
    return places;
  }
}
