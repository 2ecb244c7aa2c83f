package kiosko.job.source;

import static java.util.Comparator.comparingLong;

import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import kiosko.core.kafka.OffsetRange;

/**
 * Sizes batches by bytes as well as by offsets, so that commits come as often with large records as
 * with small ones. Kafka is asked for offsets, so the size of a record is taken from the last
 * batch. No batch is held in memory, and a wrong guess costs only time.
 */
public final class BatchSize {
  private static final long MAX_BYTES_PER_TASK = 256L << 20;

  /** Less is not worth another task and its file. */
  private static final long MIN_BYTES_PER_TASK = 1L << 20;

  private static final long FIRST_GUESS = 2048;

  private final long maxOffsets;
  private final IntSupplier cores;
  // Spark's thread plans a batch with it.
  private volatile long bytesPerRecord = FIRST_GUESS;

  public BatchSize(long maxOffsets, IntSupplier cores) {
    this.maxOffsets = maxOffsets;
    this.cores = cores;
  }

  /** Learns from a batch. */
  public void observe(long records, long bytes) {
    if (records > 0) {
      bytesPerRecord = 1 + bytes / records;
    }
  }

  long offsets() {
    return Longs.constrainToRange(
        cores.getAsInt() * MAX_BYTES_PER_TASK / bytesPerRecord, 1, maxOffsets);
  }

  /** At most a task for each core, of even sizes. A partition stays whole, to keep its order. */
  List<List<OffsetRange>> tasks(List<OffsetRange> ranges) {
    long wanted = 1 + size(ranges) * bytesPerRecord / MIN_BYTES_PER_TASK;
    List<List<OffsetRange>> tasks =
        Stream.<List<OffsetRange>>generate(ArrayList::new)
            .limit(Longs.min(wanted, cores.getAsInt(), ranges.size()))
            .toList();
    ranges.stream()
        .sorted(comparingLong(OffsetRange::size).reversed())
        .forEach(range -> Collections.min(tasks, comparingLong(BatchSize::size)).add(range));
    return tasks;
  }

  private static long size(List<OffsetRange> ranges) {
    return ranges.stream().mapToLong(OffsetRange::size).sum();
  }
}
