package kiosko.simulator.output;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Finds a job that drops resent orders, but forgets their ids when it is restarted. A job that
 * drops all of them, or none, is consistent.
 */
final class ResendProbe {
  /** Closer ones may be in one batch, where dropping them takes no memory. */
  private static final int MIN_DISTANCE = 50;

  private static final int MIN_SAMPLES = 3;

  /** Not all of them, since a lagging job may be restarted before it reads a resend. */
  private static final double MIN_SHARE = 0.75;

  private record Original(int partition, long offset, int stretch) {}

  private final RunHistory history;
  private final Map<Integer, Original> originals = new HashMap<>();
  private long withoutRestart;
  private long droppedWithoutRestart;
  private long acrossRestart;
  private long passedOnAcrossRestart;

  ResendProbe(RunHistory history) {
    this.history = history;
  }

  /** Call it for each record whose row is in the input twice, in the order of their offsets. */
  void see(int slot, ConsumerRecord<?, ?> record, boolean isDropped) {
    int stretch = history.stretchOf(record.partition(), record.offset());
    Original original =
        originals.putIfAbsent(slot, new Original(record.partition(), record.offset(), stretch));
    if (original == null
        || original.partition != record.partition()
        || record.offset() - original.offset < MIN_DISTANCE) {
      return;
    }
    if (!history.hasRestart(original.stretch, stretch)) {
      withoutRestart++;
      droppedWithoutRestart += isDropped ? 1 : 0;
    } else if (history.hasRestart(original.stretch + 1, stretch - 1)) {
      acrossRestart++;
      passedOnAcrossRestart += isDropped ? 0 : 1;
    }
  }

  /** Zero unless the job forgets. */
  long forgotten() {
    boolean forgets =
        Math.min(withoutRestart, acrossRestart) >= MIN_SAMPLES
            && (double) droppedWithoutRestart >= MIN_SHARE * (double) withoutRestart
            && (double) passedOnAcrossRestart >= MIN_SHARE * (double) acrossRestart;
    return forgets ? passedOnAcrossRestart : 0;
  }
}
