package kiosko.simulator.output;

import static kiosko.core.failure.Setting.PIPELINE;
import static kiosko.core.failure.Setting.SETTLE;
import static kiosko.core.failure.Setting.TOPIC;
import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.failure.Setting;
import kiosko.core.text.Share;
import kiosko.simulator.verdict.RejectedShare;
import kiosko.simulator.verdict.Verdict;

/** The reasons why a count of ids may prove neither a loss nor a pass. */
record InconclusiveReasons(IdCount count, Set<Allowance> allowed) {
  /**
   * Why the {@code absent} orders cannot be called lost. {@code buffered} of them are the last of
   * their partitions, which the job may still hold.
   */
  Optional<String> aboutAbsences(long absent, long buffered) {
    if (absent == 0) {
      return Optional.empty();
    }
    if (count.knownRows == 0) {
      return reason("The job has written nothing.");
    }
    if (absent == buffered) {
      return reason(
          "The last %s never came out, and no fault was near them. If the job writes by the clock, raise %s; if by size, make it write by the clock too.",
          counted(absent, "order"), SETTLE);
    }
    return count.outputBlindSpots.stream()
        .filter(BlindSpot::removesRecords)
        .findFirst()
        .map(spot -> spot.cause() + ", so an absent order may have been there.");
  }

  /** Why an output in which no error was found may still have a wrong total. */
  Optional<String> aboutAPass(Verdict verdict) {
    return count
        .heldBack()
        .or(() -> aboutUncheckedOrders(verdict))
        .or(() -> blindSpots(false).findFirst().map(BlindSpot::inconclusiveReason));
  }

  Stream<BlindSpot> blindSpots(boolean areAllowed) {
    return Stream.concat(count.inputBlindSpots.stream(), count.outputBlindSpots.stream())
        .filter(spot -> allowed.contains(spot.allowance()) == areAllowed);
  }

  private Optional<String> aboutUncheckedOrders(Verdict verdict) {
    if (verdict.skipped() > 0) {
      return reason(
          "The output lacks %s sent before the job's first write. Either it lost them, or it starts at the end of the topic: make it start at the earliest offset.",
          counted(verdict.skipped(), "order"));
    }
    if (count.values.notCompared() > 0) {
      return reason(
          "Too many rows have values in another form than the pipeline's to compare them all. Leave such columns out with %s.",
          Setting.JOB_COMPARE);
    }
    // What the pipeline file rejects is not checked, so a wrong file must not lead to a pass.
    if (verdict.counts().enriched() == 0) {
      return reason(
          "Topic %s has no order that the pipeline can read and match. Check %s and %s.",
          count.input.name(), PIPELINE, TOPIC);
    }
    RejectedShare share = verdict.rejectedShare();
    if (share.isTooHigh()) {
      return reason(
          "The pipeline finds %,d of %s malformed or unmatched, which is past max_rejected (%s), and those are not checked. Check %s and its dimensions, or raise max_rejected.",
          share.rejected(),
          counted(share.records(), "record"),
          Share.print(share.limit()),
          PIPELINE);
    }
    long lacking = count.unmatchedThatMayBeLost();
    return lacking == 0
        ? Optional.empty()
        : reason(
            "The output lacks %s, though it keeps others that miss the same dimension. Either the job lost some, or its dimensions differ from the pipeline's: give %s the job's own.",
            counted(lacking, "unmatched order"), PIPELINE);
  }

  @FormatMethod
  static Optional<String> reason(String template, Object... values) {
    return Optional.of(format(template, values));
  }
}
