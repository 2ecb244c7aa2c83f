package kiosko.tables.index;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.DuplicateWindow.Generation;
import kiosko.tables.index.SortedRun.Cursor;

/**
 * Neighbouring runs that become one. Each run costs every lookup a cache miss, and each merge
 * writes its ids again, so runs are merged once they together are three times the oldest.
 *
 * @param runs oldest first, and of one generation
 */
record RunMerge(List<SortedRun> runs) {
  private static final int MIN_RUNS = 4;

  /** About 5 GB. A merge needs that much more disk, and its buckets must fit one mapping. */
  private static final long MAX_ENTRIES = 1L << 28;

  static Optional<RunMerge> next(List<SortedRun> all, DuplicateWindow window) {
    for (int first = 0; first < all.size(); first++) {
      Optional<Generation> generation = window.generationOf(all.get(first).info().firstSequence());
      List<SortedRun> rest =
          all.stream()
              .skip(first)
              .takeWhile(run -> window.generationOf(run.info().lastSequence()).equals(generation))
              .toList();
      long entries = entriesIn(rest);
      boolean isDue =
          generation.equals(Optional.of(window.current()))
              ? rest.size() >= MIN_RUNS && 3 * rest.get(0).info().entries() <= entries
              : rest.size() > 1;
      if (isDue && entries <= MAX_ENTRIES) {
        return Optional.of(new RunMerge(rest));
      }
    }
    return Optional.empty();
  }

  RunFile plan(long id) {
    long entries = entriesIn(runs);
    return new RunFile(
        id,
        runs.get(0).info().firstSequence(),
        runs.get(runs.size() - 1).info().lastSequence(),
        RunFormat.bucketsFor(entries),
        entries);
  }

  /** An id that is in several runs gets the sum of its contents, or else the newest. */
  void writeTo(RunWriter merged, boolean sumsContent, BooleanSupplier abandoned)
      throws IOException {
    Cursor[] open =
        runs.stream().map(SortedRun::cursor).filter(Cursor::advance).toArray(Cursor[]::new);
    while (open.length > 0) {
      if (abandoned.getAsBoolean()) {
        throw new CancellationException();
      }
      Cursor least = open[0];
      for (Cursor other : open) {
        least = Entries.compare(other.high, other.rest, least.high, least.rest) < 0 ? other : least;
      }
      long high = least.high;
      int low = Entries.low(least.rest);
      int content = 0;
      for (Cursor each : open) {
        if (each.high == high && Entries.low(each.rest) == low) {
          content = (sumsContent ? content : 0) + (int) each.rest;
          open = each.advance() ? open : without(open, each);
        }
      }
      merged.add(high, Entries.rest(low, content));
    }
  }

  private static Cursor[] without(Cursor[] cursors, Cursor ended) {
    return Stream.of(cursors).filter(cursor -> cursor != ended).toArray(Cursor[]::new);
  }

  private static long entriesIn(List<SortedRun> runs) {
    return runs.stream().mapToLong(run -> run.info().entries()).sum();
  }
}
