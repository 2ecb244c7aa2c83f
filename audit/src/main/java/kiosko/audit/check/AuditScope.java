package kiosko.audit.check;

import static java.util.Comparator.comparingInt;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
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
 * @param only the blocks to compare, or null for all
 * @param isSecondPass whether those are the ones whose checksums differ, so that each row is kept
 */
@SuppressWarnings("ArrayRecordComponent") // They are read for every row, and never compared.
record AuditScope(
    long[] start,
    long[] retained,
    List<OffsetRange> read,
    @Nullable Set<Block.Key> only,
    boolean isSecondPass)
    implements Serializable {
  private static final long OFFSETS_PER_TASK = 2_000_000;

  /** The most rows that a task keeps in memory at once. */
  static final int ROWS_KEPT = 200_000;

  static AuditScope of(ConsumedOffsets consumed, Offsets earliest, @Nullable Set<Block.Key> only) {
    int partitions = earliest.partitions().size();
    return new AuditScope(
        IntStream.range(0, partitions).mapToLong(consumed.start()::at).toArray(),
        IntStream.range(0, partitions).mapToLong(earliest::at).toArray(),
        consumed.start().max(earliest).rangesTo(consumed.end()),
        only,
        false);
  }

  AuditScope narrowedTo(Set<Block.Key> blocks) {
    return new AuditScope(start, retained, read, blocks, true);
  }

  /** Every block, also those that an incremental audit leaves out. */
  AuditScope whole() {
    return new AuditScope(start, retained, read, null, false);
  }

  /**
   * A task's input, in parts whose rows fit in memory if they are kept. Each must be read to its
   * end.
   */
  <T> Iterator<Iterator<T>> inParts(Iterator<T> input, int rowsInEach) {
    int limit = isSecondPass ? ROWS_KEPT / rowsInEach : Integer.MAX_VALUE;
    return new AbstractIterator<>() {
      @Override
      protected @Nullable Iterator<T> computeNext() {
        return input.hasNext() ? Iterators.limit(input, limit) : endOfData();
      }
    };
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

  /**
   * The ranges to read, shared out among tasks. Tasks get fewer offsets if they keep something of
   * each record.
   */
  JavaRDD<List<OffsetRange>> byTask(JavaSparkContext context, boolean keepsRecords) {
    long perTask = keepsRecords ? ROWS_KEPT : OFFSETS_PER_TASK;
    List<OffsetRange> pieces = ranges().stream().flatMap(range -> split(range, perTask)).toList();
    long offsets = pieces.stream().mapToLong(OffsetRange::size).sum();
    int cores = context.defaultParallelism();
    return context.parallelize(pieces, cores * (int) (1 + offsets / perTask / cores)).glom();
  }

  /** In pieces of at most {@code length} offsets. */
  static Stream<OffsetRange> split(OffsetRange whole, long length) {
    return LongStream.iterate(whole.from(), from -> from < whole.until(), from -> from + length)
        .mapToObj(
            from ->
                new OffsetRange(whole.partition(), from, Math.min(whole.until(), from + length)));
  }

  private List<OffsetRange> ranges() {
    if (only == null) {
      return read;
    }
    // Neighbouring blocks are read as one, since each seek wastes a fetch.
    List<OffsetRange> joined = new ArrayList<>();
    for (Block.Key block :
        only.stream()
            .sorted(comparingInt(Block.Key::partition).thenComparingLong(Block.Key::index))
            .toList()) {
      boolean continues = only.contains(new Block.Key(block.partition(), block.index() - 1));
      long from = continues ? joined.remove(joined.size() - 1).from() : block.range().from();
      joined.add(new OffsetRange(block.partition(), from, block.range().until()));
    }
    return joined.stream().flatMap(this::readWithin).toList();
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
