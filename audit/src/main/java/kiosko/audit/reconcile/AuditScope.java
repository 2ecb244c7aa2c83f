package kiosko.audit.reconcile;

import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.tables.commit.ConsumedOffsets;
import org.jspecify.annotations.Nullable;

/**
 * Which offsets a scan compares: all that the job has read and Kafka still has, or only some
 * blocks.
 */
public final class AuditScope implements Serializable {
  private final long[] start;
  private final long[] retained;
  private final List<OffsetRange> read;
  private final List<OffsetRange> ranges;
  private final @Nullable Set<Block.Key> only;

  public AuditScope(ConsumedOffsets consumed, Offsets earliest) {
    int partitions = earliest.partitions().size();
    this.start = IntStream.range(0, partitions).mapToLong(consumed.start()::at).toArray();
    this.retained = IntStream.range(0, partitions).mapToLong(earliest::at).toArray();
    this.read = consumed.start().max(earliest).rangesTo(consumed.end());
    this.ranges = read;
    this.only = null;
  }

  private AuditScope(AuditScope whole, Set<Block.Key> only) {
    this.start = whole.start;
    this.retained = whole.retained;
    this.read = whole.read;
    this.ranges =
        only.stream()
            .flatMap(key -> whole.ranges.stream().flatMap(range -> overlap(range, key.range())))
            .toList();
    this.only = only;
  }

  AuditScope narrowedTo(Set<Block.Key> blocks) {
    return new AuditScope(this, blocks);
  }

  boolean isSecondLook() {
    return only != null;
  }

  boolean includes(int partition, long offset) {
    return only == null || only.contains(new Block.Key(partition, offset >> Block.BITS));
  }

  boolean hasExpired(int partition, long offset) {
    return partition >= 0
        && partition < start.length
        && offset >= start[partition]
        && offset < retained[partition];
  }

  boolean wasRead(int partition, long offset) {
    return read.stream()
        .anyMatch(
            range ->
                range.partition() == partition && range.from() <= offset && offset < range.until());
  }

  List<OffsetRange> ranges() {
    return ranges;
  }

  private static Stream<OffsetRange> overlap(OffsetRange one, OffsetRange other) {
    OffsetRange both =
        new OffsetRange(
            one.partition(),
            Math.max(one.from(), other.from()),
            Math.min(one.until(), other.until()));
    return one.partition() == other.partition() && both.size() > 0 ? Stream.of(both) : Stream.of();
  }
}
