package kiosko.job.metrics;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.OpenTransaction;

/**
 * Picks out the open transactions that deserve an alarm: those that are silent, or very old. It
 * uses only this process's clock, so the broker's need not agree.
 */
final class OverdueTransactions {
  private static final Duration MAX_SILENCE = Duration.ofSeconds(10);

  private record Start(int partition, long offset) {}

  private record Seen(long firstMillis, long lastSequences, long lastWriteMillis) {}

  private Map<Start, Seen> seen = Map.of();

  /** {@code open} must be all open transactions. Each one returned has a start time. */
  List<OpenTransaction> among(List<OpenTransaction> open, long nowMillis) {
    Map<Start, Seen> stillOpen = new HashMap<>();
    List<OpenTransaction> overdue = new ArrayList<>();
    for (OpenTransaction each : open) {
      OffsetRange first = each.heldBack().get(0);
      Start start = new Start(first.partition(), first.from());
      Seen before = seen.getOrDefault(start, new Seen(nowMillis, each.lastSequences(), nowMillis));
      Seen now =
          before.lastSequences() == each.lastSequences()
              ? before
              : new Seen(before.firstMillis(), each.lastSequences(), nowMillis);
      stillOpen.put(start, now);
      if (nowMillis - now.lastWriteMillis() >= MAX_SILENCE.toMillis()
          || nowMillis - now.firstMillis() >= ProgressTracker.STALLED.toMillis()) {
        overdue.add(
            new OpenTransaction(
                each.producerId(),
                each.transactionalId(),
                requireNonNullElse(each.startedMillis(), now.firstMillis()),
                each.lastSequences(),
                each.heldBack()));
      }
    }
    seen = stillOpen;
    return overdue;
  }
}
