package kiosko.core.kafka;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction at which {@code read_committed} readers stop. Details that Kafka withholds are
 * null.
 *
 * @param lastSequences changes whenever its producer writes to one of these partitions
 * @param heldBack for each partition, from its first record to the partition's end
 */
public record OpenTransaction(
    @Nullable Long producerId,
    @Nullable String transactionalId,
    @Nullable Long startedMillis,
    long lastSequences,
    List<OffsetRange> heldBack) {

  public long heldBackOffsets() {
    return heldBack.stream().mapToLong(OffsetRange::size).sum();
  }

  @Override
  public String toString() {
    String owner =
        transactionalId != null
            ? transactionalId + " (producer " + producerId + ")"
            : producerId != null ? "producer " + producerId : "an unknown producer";
    return format(
        "the open transaction of %s, which holds back %s (%s)",
        owner, counted(heldBackOffsets(), "offset"), OffsetRange.summarize(heldBack));
  }
}
