package kiosko.tables.index;

import java.util.List;
import kiosko.tables.commit.CommitId;

/**
 * Which runs hold the ids of the commits from {@code firstSequence} to {@code last}. Its component
 * names are a stored format. Its version covers the runs' layout and the job's fingerprints too.
 *
 * @param runs oldest first
 */
record Manifest(long firstSequence, CommitId last, List<RunFile> runs) {
  static final int FORMAT_VERSION = 1;
}
