package kiosko.job.source;

import static java.util.stream.Collectors.toMap;

import com.google.common.primitives.Longs;
import java.util.List;
import java.util.Map;
import kiosko.core.kafka.OffsetRange;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;

/**
 * Keeps a batch within memory, whatever the size of its records.
 *
 * <p>Spark limits a batch by offsets alone, and fixes that limit for a query. So a task stops
 * reading a partition at its share of a limit in bytes, the batch is committed as far as it was
 * read, and the next query asks for fewer offsets. It asks for more again when records get smaller.
 */
public final class BatchSize {
  private static final long MAX_BYTES_PER_EXECUTOR = 1L << 30;
  private static final int HEAP_DIVISOR = 6;
  private static final double MARGIN = 0.8;
  private static final double GROW_BELOW = 0.25;

  private final long maxOffsets;
  private final long maxBytes;
  private long offsets;

  BatchSize(long maxOffsets, long maxBytes) {
    this.maxOffsets = maxOffsets;
    this.maxBytes = maxBytes;
    this.offsets = maxOffsets;
  }

  public BatchSize(SparkSession spark, long maxOffsets) {
    this(maxOffsets, maxBytes(spark));
  }

  private static long maxBytes(SparkSession spark) {
    SparkContext context = spark.sparkContext();
    long heap =
        context.isLocal()
            ? Runtime.getRuntime().maxMemory()
            : context.getConf().getSizeAsMb("spark.executor.memory", "1g") << 20;
    // The driver is listed among the executors.
    int executors = Math.max(1, context.statusTracker().getExecutorInfos().length - 1);
    return executors * Math.min(MAX_BYTES_PER_EXECUTOR, heap / HEAP_DIVISOR);
  }

  public long offsets() {
    return offsets;
  }

  /**
   * Each partition gets an even share of the bytes, or its share of the offsets if that is more.
   */
  public Map<Integer, Long> maxBytesByPartition(List<OffsetRange> batch) {
    double all = size(batch);
    return batch.stream()
        .collect(
            toMap(
                OffsetRange::partition,
                range ->
                    (long) (maxBytes * Math.max(1.0 / batch.size(), (double) range.size() / all))));
  }

  /** Learns from a batch. True if Spark's query must start again, with {@link #offsets}. */
  public boolean adjust(List<OffsetRange> batch, long offsetsRead, Map<Integer, Long> bytesRead) {
    if (offsetsRead < size(batch)) {
      offsets = Math.max(1, (long) (MARGIN * (double) offsetsRead));
      return true;
    }
    if (offsets == maxOffsets || (double) offsetsRead < MARGIN * (double) offsets) {
      return false;
    }
    double fullest =
        maxBytesByPartition(batch).entrySet().stream()
            .mapToDouble(
                limit -> (double) bytesRead.getOrDefault(limit.getKey(), 0L) / limit.getValue())
            .max()
            .orElseThrow();
    if (fullest >= GROW_BELOW) {
      return false;
    }
    offsets = Longs.constrainToRange((long) (offsets * MARGIN / fullest), 1, maxOffsets);
    return true;
  }

  private static long size(List<OffsetRange> batch) {
    return batch.stream().mapToLong(OffsetRange::size).sum();
  }
}
