package kiosko.simulator.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.text.Share;
import kiosko.simulator.verdict.RejectedShare;
import kiosko.simulator.verdict.Verdict;

/** The reasons for which a count of ids gives no verdict. */
final class InconclusiveReasons {
  private final IdCount count;
  private final Set<Allowance> allowed;

  InconclusiveReasons(IdCount count, Set<Allowance> allowed) {
    this.count = count;
    this.allowed = allowed;
  }

  /**
   * Why absent orders cannot be called lost. {@code buffered} of the {@code owed} are the last of
   * their partitions, which the job may still hold.
   */
  Optional<String> aboutAbsences(long owed, long buffered) {
    if (count.knownRows == 0 && owed > 0) {
      return Optional.of("The job has written nothing.");
    }
    if (owed > 0 && owed == buffered) {
      return Optional.of(
          format(
              "The last %s never came out, and no fault was near them. If the job writes by the clock, raise --settle; if by size, make it write by the clock too.",
              counted(owed, "order")));
    }
    return count.outputBlindSpots.stream()
        .filter(spot -> owed > 0 && spot.removesRecords())
        .findFirst()
        .map(spot -> spot.cause() + ", so an absent order may have been there.");
  }

  /** Why an output in which no fault was found may have a wrong total all the same. */
  Optional<String> aboutAPass(Verdict ledger) {
    return count
        .heldBack()
        .or(() -> aboutSkipped(ledger.skipped()))
        .or(() -> aboutRejects(ledger))
        .or(
            () ->
                blindSpots()
                    .filter(spot -> !allowed.contains(spot.allowance()))
                    .findFirst()
                    .map(BlindSpot::doubt));
  }

  List<BlindSpot> allowedBlindSpots() {
    return blindSpots().filter(spot -> allowed.contains(spot.allowance())).toList();
  }

  private Stream<BlindSpot> blindSpots() {
    return Stream.concat(count.inputBlindSpots.stream(), count.outputBlindSpots.stream());
  }

  private static Optional<String> aboutSkipped(long skipped) {
    return skipped == 0
        ? Optional.empty()
        : Optional.of(
            format(
                "The output lacks %s sent before the job's first write. Either it lost them, or it starts at the end of the topic: make it start at the earliest offset.",
                counted(skipped, "order")));
  }

  /** What the pipeline file rejects is not judged, so a wrong file must not make for a pass. */
  private Optional<String> aboutRejects(Verdict ledger) {
    if (ledger.counts().enriched() == 0) {
      return Optional.of(
          format(
              "Topic %s has no order that the pipeline can read and match. Check --pipeline and --topic.",
              count.input.name()));
    }
    RejectedShare share = ledger.rejectedShare();
    if (share.isTooHigh()) {
      return Optional.of(
          format(
              "The pipeline finds %,d of %s malformed or unmatched, which is past max_rejected (%s), and those are not judged. Check --pipeline and its dimensions, or raise max_rejected.",
              share.rejected(), counted(share.records(), "record"), Share.print(share.limit())));
    }
    long lacking = count.unmatchedThatMayBeLost();
    return lacking == 0
        ? Optional.empty()
        : Optional.of(
            format(
                "The output lacks %s, though it keeps others that miss the same dimension. Either the job lost some, or its dimensions differ from the pipeline's: give --pipeline the job's own.",
                counted(lacking, "unmatched order")));
  }
}
