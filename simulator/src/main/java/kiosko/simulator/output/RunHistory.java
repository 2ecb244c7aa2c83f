package kiosko.simulator.output;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import kiosko.core.kafka.Offsets;

/**
 * What a simulation knows of its run, which helps to judge the output.
 *
 * @param inputAtFirstWrite absent orders before this, at the start of their partition, may have
 *     been skipped
 * @param stretches the input, cut where the job had recovered from each fault. What follows the
 *     last is a stretch too
 * @param probesResends whether the input has resent orders that the user did not ask for. The job
 *     may pass them on
 * @param committed the offsets in the job's group; empty if it keeps them elsewhere
 */
public record RunHistory(
    Offsets inputAtFirstWrite,
    List<Stretch> stretches,
    boolean probesResends,
    Supplier<Optional<Offsets>> committed) {
  public static final RunHistory NONE =
      new RunHistory(Offsets.NONE, List.of(), false, Optional::empty);

  /** The orders that one fault could have hit, up to {@code end}. */
  public record Stretch(Offsets end, boolean hasRestart) {}

  public int stretchOf(int partition, long offset) {
    int stretch = 0;
    while (stretch < stretches.size() && offset >= stretches.get(stretch).end.at(partition)) {
      stretch++;
    }
    return stretch;
  }

  /** Whether the job was restarted in any of these stretches. */
  boolean hasRestart(int first, int last) {
    return stretches.stream().limit(last + 1L).skip(first).anyMatch(Stretch::hasRestart);
  }
}
