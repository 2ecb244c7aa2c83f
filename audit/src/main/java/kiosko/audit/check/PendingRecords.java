package kiosko.audit.check;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static org.apache.kafka.common.IsolationLevel.READ_COMMITTED;
import static org.apache.kafka.common.IsolationLevel.READ_UNCOMMITTED;

import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.core.kafka.RangeReader;
import kiosko.core.kafka.TopicAdmin;
import kiosko.core.kafka.TopicState;
import org.apache.kafka.common.IsolationLevel;

/** Counts the records that the job has not read. It reads them, since markers take offsets too. */
public final class PendingRecords {
  private PendingRecords() {}

  /**
   * From {@code read} to the target's end, with those in an open transaction. Adds to {@code
   * notes}.
   */
  public static long count(TopicAdmin admin, Offsets read, TopicState target, List<String> notes) {
    TopicState now = admin.require(target.name());
    Offsets from = read.max(now.earliest());
    long lost = Offsets.NONE.equals(read) ? 0 : read.distanceTo(now.earliest());
    if (lost > 0) {
      notes.add(
          format(
              "Retention has removed %s that the job had not read; they count as pending.",
              counted(lost, "offset")));
    }
    List<OffsetRange> unstable = from.max(now.stable()).rangesTo(target.end());
    long open = recordsIn(unstable, admin, target.name(), READ_UNCOMMITTED);
    if (open > 0) {
      notes.add(format("An open transaction holds back %s.", counted(open, "record")));
    }
    List<OffsetRange> stable = from.rangesTo(now.stable().min(target.end()));
    return lost + open + recordsIn(stable, admin, target.name(), READ_COMMITTED);
  }

  private static long recordsIn(
      List<OffsetRange> ranges, TopicAdmin admin, String topic, IsolationLevel isolation) {
    LongAdder records = new LongAdder();
    if (!ranges.isEmpty()) {
      try (RangeReader<byte[]> reader = RangeReader.of(admin.connection(), topic, isolation)) {
        ranges.forEach(range -> reader.read(range, record -> records.increment()));
      }
    }
    return records.sum();
  }
}
