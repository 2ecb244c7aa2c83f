package kiosko.tables.index;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.DuplicateWindow;
import org.apache.commons.io.IOUtils;

/**
 * What a start can use of the stored index: runs with all ids of the window up to a commit.
 *
 * @param runs oldest first
 * @param distrust why that is less than the job last stored, if it is
 */
record TrustedRuns(List<SortedRun> runs, long lastSequence, Optional<String> distrust) {
  static TrustedRuns in(IndexFolder folder, CommitRecord last) throws IOException {
    DuplicateWindow window = last.state().window();
    Manifest manifest = folder.readManifest().orElse(null);
    if (manifest == null) {
      return none("is missing or damaged");
    }
    if (!last.follows(manifest.last())) {
      return none("was made for commits that the tables no longer have");
    }
    long oldest = window.generations().get(0).firstSequence();
    List<RunFile> wanted =
        manifest.runs().stream().filter(run -> run.lastSequence() >= oldest).toList();
    if (manifest.firstSequence() > oldest
        || wanted.stream()
            .anyMatch(
                run ->
                    !window
                        .generationOf(run.firstSequence())
                        .equals(window.generationOf(run.lastSequence())))) {
      return none("is of another duplicate window");
    }
    return open(folder, wanted, manifest.last().sequence());
  }

  private static TrustedRuns none(String why) {
    return new TrustedRuns(List.of(), -1, Optional.of(why));
  }

  private static TrustedRuns open(IndexFolder folder, List<RunFile> wanted, long lastSequence)
      throws IOException {
    // Where one run is lost others may be damaged, and each would cost a recovery of its own.
    boolean checksAll = !wanted.stream().allMatch(folder::has);
    List<SortedRun> runs = new ArrayList<>();
    try {
      for (RunFile file : wanted) {
        Optional<SortedRun> run = folder.open(file);
        run.ifPresent(runs::add);
        if (run.isEmpty() || (checksAll && !run.get().isIntact())) {
          return before(file, runs);
        }
      }
    } catch (IOException | RuntimeException e) {
      // During an outage of the store this fails again and again, and must not leak their files.
      runs.forEach(IOUtils::closeQuietly);
      throw e;
    }
    return new TrustedRuns(runs, lastSequence, Optional.empty());
  }

  /** The table is read by whole commits, so the runs that share one with the lost run go too. */
  private static TrustedRuns before(RunFile lost, List<SortedRun> runs) throws IOException {
    long firstLost = lost.firstSequence();
    while (!runs.isEmpty() && runs.get(runs.size() - 1).info().lastSequence() >= firstLost) {
      try (SortedRun dropped = runs.remove(runs.size() - 1)) {
        firstLost = Math.min(firstLost, dropped.info().firstSequence());
      }
    }
    return new TrustedRuns(
        runs, firstLost - 1, Optional.of("has a file that is missing or damaged"));
  }
}
