package kiosko.simulator.output;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import org.apache.kafka.common.IsolationLevel;

/**
 * Classifies the output's rows whose ids are in no committed record of the input. Each offset that
 * retention or compaction removed can explain one such row, unless an aborted record has its id.
 */
final class UnknownRows {
  /** Rows whose records may have been among those that were removed. */
  final long expired;

  /** Further copies of such rows. */
  final long doubled;

  /** Rows that only an aborted record accounts for. They count as wrong. */
  final long aborted;

  final long wrong;
  final List<Finding> examples = new ArrayList<>();

  /** Reads the output and the input again, if there are such rows. */
  UnknownRows(IdCount count, boolean resendsAllowed) {
    long removed = count.removedOffsets();
    // The roles are reversed here: the table holds the output's ids, and the input's are looked up.
    try (IdTable rows = new IdTable(count.unknownRows)) {
      if (count.unknownRows > 0) {
        count.forEachUnknownRow(
            id -> {
              if (rows.sent(rows.addSent(IdTable.Hash.of(id))) == 2
                  && removed > 0
                  && !resendsAllowed) {
                example(Kind.DOUBLED, id, "is in the output more than once");
              }
            });
        count.forEachRow(
            IsolationLevel.READ_UNCOMMITTED,
            (record, row) -> {
              List<String> id = row.key();
              int slot = rows.find(row.hash());
              if (slot != IdTable.UNKNOWN && rows.written(slot) == 0) {
                rows.addWritten(slot);
                example(Kind.WRONG, id, "is in the output, but its record was aborted");
              }
            });
      }
      this.aborted = rows.sum(slot -> rows.written(slot) > 0 ? rows.sent(slot) : 0);
      this.doubled =
          removed == 0 || resendsAllowed
              ? 0
              : rows.sum(slot -> rows.written(slot) > 0 ? 0 : Math.max(0, rows.sent(slot) - 1));
      this.expired = Math.min(removed, count.unknownRows - aborted - doubled);
      this.wrong = count.unknownRows - doubled - expired;
      // Where some have expired, nothing tells which of the rest are the wrong ones.
      if (expired == 0) {
        for (List<String> id : new LinkedHashSet<>(count.firstUnknownIds)) {
          if (rows.written(rows.find(IdTable.Hash.of(id))) == 0) {
            example(
                Kind.WRONG,
                id,
                "is in the output, but no committed record of the input has that id"
                    + (count.filtered > 0 ? ", or where leaves it out" : ""));
          }
        }
      }
    }
  }

  private void example(Kind kind, List<String> id, String problem) {
    if (examples.size() < Finding.MAX_EXAMPLES) {
      examples.add(new Finding(kind, -1, -1, problem).about(id));
    }
  }
}
