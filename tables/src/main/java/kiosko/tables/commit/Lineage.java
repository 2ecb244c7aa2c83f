package kiosko.tables.commit;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * Which writers made the latest commits. What was derived from the tables stores a {@link
 * CommitId}, and asks here whether that commit is still one of theirs. Its component names are a
 * stored format.
 *
 * @param epochs oldest first
 */
public record Lineage(List<Epoch> epochs) implements Serializable {
  public static final Lineage NONE = new Lineage(List.of());

  // Every commit stores them all.
  private static final int MAX_EPOCHS = 8;

  /** The commits of one job from one recovery to the next, among which no sequence repeats. */
  public record Epoch(long firstSequence, long id) implements Serializable {}

  /** Adds the epoch, starting at that sequence, unless it is the current one. */
  Lineage after(long sequence, long epoch) {
    if (idOf(sequence).epoch() == epoch) {
      return this;
    }
    Stream<Epoch> kept = epochs.stream().skip(Math.max(0, epochs.size() + 1 - MAX_EPOCHS));
    return new Lineage(Stream.concat(kept, Stream.of(new Epoch(sequence, epoch))).toList());
  }

  /** Its epoch is unknown if it is older than all that are kept. */
  public CommitId idOf(long sequence) {
    long epoch = CommitId.UNKNOWN;
    for (Epoch each : epochs) {
      epoch = each.firstSequence <= sequence ? each.id : epoch;
    }
    return new CommitId(sequence, epoch);
  }
}
