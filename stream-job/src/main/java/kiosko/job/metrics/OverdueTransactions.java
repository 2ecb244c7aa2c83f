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
 * Tells the transactions that are worth an alarm from those of a producer at work. It goes by this
 * process's clock alone, so a broker's need not agree with it.
 */
final class OverdueTransactions {
  private static final Duration MAX_SILENCE = Duration.ofSeconds(10);

  private record Start(int partition, long offset) {}

  private record Seen(long firstMillis, long lastSequences, long lastWriteMillis) {}

  private Map<Start, Seen> seen = Map.of();

  /** Takes all that are open now. Each that it returns has a start time. */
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
