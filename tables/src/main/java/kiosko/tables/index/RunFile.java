package kiosko.tables.index;

import static com.google.common.base.Preconditions.checkArgument;
import static kiosko.core.text.Text.format;

/**
 * What the manifest says of a run. Its component names are a stored format.
 *
 * @param firstSequence with {@code lastSequence}, the commits that its ids are from
 */
record RunFile(long id, long firstSequence, long lastSequence, int buckets, long entries) {
  RunFile {
    checkArgument(buckets > 0 && entries >= 0, "a run has an impossible size");
  }

  String name() {
    return format("%010d-%010d-%016x.ids", firstSequence, lastSequence, id);
  }

  long bucketBytes() {
    return (long) buckets * RunFormat.BUCKET_BYTES;
  }

  long bytes() {
    return bucketBytes() + entries * Entries.BYTES;
  }

  boolean overlaps(RunFile other) {
    return firstSequence <= other.lastSequence && other.firstSequence <= lastSequence;
  }

  RunFile withEntries(long count) {
    return new RunFile(id, firstSequence, lastSequence, buckets, count);
  }
}
