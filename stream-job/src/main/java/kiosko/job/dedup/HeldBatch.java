package kiosko.job.dedup;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import kiosko.core.kafka.Offsets;
import kiosko.job.dedup.BlockSummary.BlockKey;
import kiosko.job.enrich.RowLayout;
import kiosko.job.metrics.SendTimes;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.value.Field;
import kiosko.spark.row.InternalRows;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A batch that stays on the executors while its duplicates are found. Only fingerprints travel to
 * the driver, and only a {@link DedupResult} for each block travels back, so nothing is shuffled.
 */
public final class HeldBatch implements AutoCloseable {
  private final RowLayout layout;
  private final JavaRDD<RowBlock> blocks;
  private final Map<BlockKey, DedupResult> results = new HashMap<>();
  private final List<BlockSummary> summaries;

  /**
   * Runs the plan, and keeps its rows. If some are lost with an executor, writing fails: they are
   * never computed twice. A Kafka partition that {@code maxBytes} lists is read up to that size.
   */
  public HeldBatch(Dataset<Row> rows, RowLayout layout, Map<Integer, Long> maxBytes) {
    this.layout = layout;
    JavaRDD<RowBlock> packed =
        InternalRows.of(rows).mapPartitions(part -> RowBlock.pack(part, layout, maxBytes));
    // A task for each core gives a file for each core, however many partitions the topic has.
    this.blocks = packed.coalesce(packed.context().defaultParallelism());
    blocks.rdd().localCheckpoint();
    this.summaries =
        blocks.map(RowBlock::summary).collect().stream()
            .sorted(comparing(BlockSummary::key, BlockKey.ORDER))
            .toList();
  }

  /** Within a batch, the lowest partition and offset claims an id. */
  public Counts classify(DuplicateIndex index) {
    Counts counts = Counts.ZERO;
    for (BlockSummary block : summaries) {
      DedupResult repeats = index.classify(block.fingerprints());
      if (!repeats.isEmpty()) {
        results.put(block.key(), repeats);
      }
      int fresh = block.fingerprints().size() - repeats.duplicates() - repeats.conflicts();
      counts =
          counts.plus(
              new Counts(
                  fresh,
                  block.malformed(),
                  block.unmatched(),
                  repeats.duplicates(),
                  repeats.conflicts()));
    }
    return counts;
  }

  /** How far the batch was read, if it was planned up to {@code end}. */
  public Offsets readUpTo(Offsets end) {
    Map<Integer, Long> read = new HashMap<>(end.byPartition());
    for (BlockSummary block : summaries) {
      if (block.stoppedAt() != null) {
        read.put(block.key().partition(), block.stoppedAt());
      }
    }
    return Offsets.of(read);
  }

  public Map<Integer, Long> bytesByPartition() {
    return summaries.stream()
        .collect(toMap(block -> block.key().partition(), block -> (long) block.bytes(), Long::sum));
  }

  public long tombstones() {
    return summaries.stream().mapToLong(BlockSummary::tombstones).sum();
  }

  /** The ids of its conflicts, each as the first column of its {@link Fingerprints}. */
  LongStream conflictingIds() {
    return summaries.stream()
        .filter(block -> results.containsKey(block.key()))
        .flatMapToLong(
            block ->
                requireNonNull(results.get(block.key()))
                    .conflictingOrders()
                    .mapToLong(block.fingerprints()::idHigh));
  }

  /** The orders that this batch enriches under these ids. */
  Map<Long, OrderDigest> enrichedAmong(long[] sortedIds, List<Field> fields) {
    RowLayout columns = layout;
    Map<Long, OrderDigest> all = new HashMap<>();
    mapTasks(
            rows -> {
              Map<Long, OrderDigest> found = new HashMap<>();
              while (rows.advance()) {
                long id = rows.row().getLong(columns.fingerprint());
                if (rows.reason() == null && Arrays.binarySearch(sortedIds, id) >= 0) {
                  found.put(id, new OrderDigest(rows.row(), fields, columns.partition()));
                }
              }
              return found;
            })
        .forEach(all::putAll);
    return all;
  }

  public List<SendTimes> sendTimes() {
    return summaries.stream().map(BlockSummary::sent).toList();
  }

  public Optional<String> firstProblem() {
    return summaries.stream().map(BlockSummary::firstProblem).filter(Objects::nonNull).findFirst();
  }

  /** After {@link #classify}: runs a task on each part of the batch, where that part is held. */
  public <T> List<T> mapTasks(Function<ClassifiedRows, T> task) {
    // Spark broadcasts a stage's closure, and with it these results, once to each executor.
    Map<BlockKey, DedupResult> toSend = results;
    RowLayout columns = layout;
    return summaries.isEmpty()
        ? List.of()
        : blocks
            .mapPartitions(
                held -> List.of(task.call(new ClassifiedRows(held, columns, toSend))).iterator())
            .collect();
  }

  @Override
  public void close() {
    blocks.unpersist(false);
  }
}
