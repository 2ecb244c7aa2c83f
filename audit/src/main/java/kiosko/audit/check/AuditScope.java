package kiosko.audit.check;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.kafka.OffsetRange;
import kiosko.core.kafka.Offsets;
import kiosko.tables.commit.ConsumedOffsets;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;

/**
 * Which offsets a scan compares.
 *
 * @param start by partition, where the job started, and {@code retained} where Kafka now does
 * @param read all that the job has read and Kafka still has
 * @param only null on the first pass; on the second, the blocks whose checksums differ
 */
@SuppressWarnings("ArrayRecordComponent") // They are read for every row, and never compared.
record AuditScope(
    long[] start, long[] retained, List<OffsetRange> read, @Nullable Set<Block.Key> only)
    implements Serializable {
  private static final long OFFSETS_PER_TASK = 2_000_000;

  static AuditScope of(ConsumedOffsets consumed, Offsets earliest) {
    int partitions = earliest.partitions().size();
    return new AuditScope(
        IntStream.range(0, partitions).mapToLong(consumed.start()::at).toArray(),
        IntStream.range(0, partitions).mapToLong(earliest::at).toArray(),
        consumed.start().max(earliest).rangesTo(consumed.end()),
        null);
  }

  AuditScope narrowedTo(Set<Block.Key> blocks) {
    return new AuditScope(start, retained, read, blocks);
  }

  boolean isSecondPass() {
    return only != null;
  }

  boolean includes(int partition, long offset) {
    return only == null || only.contains(Block.Key.of(partition, offset));
  }

  boolean hasExpired(int partition, long offset) {
    return partition >= 0
        && partition < start.length
        && offset >= start[partition]
        && offset < retained[partition];
  }

  boolean wasRead(int partition, long offset) {
    return readWithin(new OffsetRange(partition, offset, offset + 1)).findAny().isPresent();
  }

  /** The ranges to read, shared out among tasks. */
  JavaRDD<List<OffsetRange>> byTask(JavaSparkContext context) {
    List<OffsetRange> pieces = new ArrayList<>();
    for (OffsetRange range : ranges()) {
      for (long from = range.from(); from < range.until(); from += OFFSETS_PER_TASK) {
        pieces.add(
            new OffsetRange(
                range.partition(), from, Math.min(range.until(), from + OFFSETS_PER_TASK)));
      }
    }
    long offsets = pieces.stream().mapToLong(OffsetRange::size).sum();
    int cores = context.defaultParallelism();
    return context
        .parallelize(pieces, cores * (int) (1 + offsets / OFFSETS_PER_TASK / cores))
        .glom();
  }

  private List<OffsetRange> ranges() {
    return only == null ? read : only.stream().flatMap(key -> readWithin(key.range())).toList();
  }

  private Stream<OffsetRange> readWithin(OffsetRange bounds) {
    return read.stream()
        .filter(range -> range.partition() == bounds.partition())
        .map(
            range ->
                new OffsetRange(
                    range.partition(),
                    Math.max(range.from(), bounds.from()),
                    Math.min(range.until(), bounds.until())))
        .filter(overlap -> overlap.size() > 0);
  }
}
