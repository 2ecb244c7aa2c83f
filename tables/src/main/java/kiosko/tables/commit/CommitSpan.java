package kiosko.tables.commit;

import com.google.common.collect.Range;
import java.util.ArrayList;
import java.util.List;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;

/** The first and the last commit whose rows a file may hold, by its statistics. */
public record CommitSpan(DataFile file, long first, long last) {

  /** A file without statistics may hold any up to {@code latest}. */
  public static List<CommitSpan> of(TableFiles table, long latest) {
    return table.files().stream()
        .map(
            file -> {
              Range<Long> bounds = file.bounds(Columns.SEQUENCE);
              return new CommitSpan(
                  file,
                  bounds.lowerEndpoint(),
                  bounds.upperEndpoint() == Long.MAX_VALUE ? latest : bounds.upperEndpoint());
            })
        .toList();
  }

  /** The same for a follower, which takes a restated row in the commit that restated it. */
  public static List<CommitSpan> ofChanges(TableFiles enriched, CommitRecord last) {
    List<CommitSpan> spans = new ArrayList<>(of(enriched, last.sequence()));
    long corrected = last.state().corrections().sequence();
    if (corrected == 0) {
      return spans;
    }
    for (DataFile file : enriched.files()) {
      Range<Long> bounds = file.bounds(Columns.RESTATED_SEQUENCE);
      // Kiosko's own files lack these bounds only if they have no such row.
      boolean hasNone =
          bounds.upperEndpoint() == Long.MAX_VALUE && DataFile.sequenceIn(file.path()).isPresent();
      long latest = Math.min(bounds.upperEndpoint(), corrected);
      if (!hasNone) {
        // The last restatement may have changed every row, so a step must allow for all of them
        // there.
        spans.add(new CommitSpan(file, latest, latest));
        spans.add(new CommitSpan(file, Math.min(bounds.lowerEndpoint(), latest), latest));
      }
    }
    return spans;
  }

  /** The files that may have rows of the commits after one, and up to another. */
  public static List<DataFile> filesBetween(List<CommitSpan> spans, long after, long upTo) {
    return spans.stream()
        .filter(span -> span.rowsBetween(after, upTo) > 0)
        .map(CommitSpan::file)
        .distinct()
        .toList();
  }

  /**
   * The furthest commit up to which about that many rows follow {@code from}, and at least the
   * next.
   */
  public static long endOfStep(List<CommitSpan> spans, long from, long latest, long rows) {
    long low =
        spans.stream()
            .filter(span -> span.last > from)
            .mapToLong(span -> Math.max(span.first, from + 1))
            .min()
            .orElse(latest);
    low = Math.min(low, latest);
    long high = latest;
    while (low < high) {
      long middle = (low + high + 1) / 2;
      if (spans.stream().mapToDouble(span -> span.rowsBetween(from, middle)).sum()
          <= (double) rows) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return high;
  }

  /** Estimates the file's rows of the commits after {@code from} and up to {@code to}. */
  private double rowsBetween(long from, long to) {
    return (double) file.rows()
        * (double) Math.max(0, Math.min(last, to) - Math.max(first - 1, from))
        / (double) (last - first + 1);
  }
}
