package kiosko.job.dedup;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toMap;

import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import kiosko.core.kafka.Offsets;
import kiosko.job.commit.BatchWriter;
import kiosko.job.dedup.BlockSummary.BlockKey;
import kiosko.job.enrich.RowLayout;
import kiosko.job.metrics.BatchPreview;
import kiosko.job.metrics.SendTimes;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.value.Field;
import kiosko.spark.row.Catalyst;
import kiosko.tables.delta.DataFile;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/**
 * A batch that stays where it was read while its duplicates are found. Only fingerprints travel to
 * the driver, and only verdicts travel back, so nothing is shuffled.
 */
public final class HeldBatch implements AutoCloseable {
  private final RowLayout layout;
  private final JavaRDD<RowBlock> blocks;
  private final Map<BlockKey, DedupResult> results = new HashMap<>();
  private final List<BlockSummary> summaries;

  /** The files that a batch went to, and a look at what is in them. */
  public record Written(List<DataFile> enriched, List<DataFile> rejected, BatchPreview preview)
      implements Serializable {
    static final Written NOTHING = new Written(List.of(), List.of(), BatchPreview.NOTHING);

    Written plus(Written other) {
      return new Written(
          Stream.concat(enriched.stream(), other.enriched.stream()).toList(),
          Stream.concat(rejected.stream(), other.rejected.stream()).toList(),
          preview.plus(other.preview));
    }
  }

  /**
   * Runs the plan, and keeps its rows. If some are lost with an executor, writing fails: they are
   * never computed twice. A Kafka partition that {@code maxBytes} lists is read up to that size.
   */
  public HeldBatch(Dataset<Row> candidates, RowLayout layout, Map<Integer, Long> maxBytes) {
    this.layout = layout;
    JavaRDD<RowBlock> packed =
        Catalyst.internalRows(candidates)
            .mapPartitions(rows -> RowBlock.pack(rows, layout, maxBytes));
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

  /** Once it has been judged. */
  public LongStream conflictingIds() {
    return summaries.stream()
        .flatMapToLong(
            block ->
                ConflictLookup.idsOf(
                    block.fingerprints(), results.getOrDefault(block.key(), new DedupResult())));
  }

  /** The orders that this batch enriches under these ids, once it has been judged. */
  public Map<Long, OrderDigest> enrichedAmong(long[] sortedIds, List<Field> fields) {
    Map<BlockKey, DedupResult> toSend = results;
    RowLayout columns = layout;
    Map<Long, OrderDigest> all = new HashMap<>();
    blocks
        .map(
            block -> {
              Map<Long, OrderDigest> found = new HashMap<>();
              DedupResult repeats = toSend.getOrDefault(block.summary().key(), new DedupResult());
              for (RowBlock.Cursor cursor = block.rows(columns); cursor.advance(); ) {
                UnsafeRow row = cursor.row();
                long id = row.getLong(columns.fingerprint());
                if (cursor.reason(columns, repeats) == null
                    && Arrays.binarySearch(sortedIds, id) >= 0) {
                  found.put(id, new OrderDigest(row, fields, columns.partition()));
                }
              }
              return found;
            })
        .collect()
        .forEach(all::putAll);
    return all;
  }

  public List<SendTimes> sendTimes() {
    return summaries.stream().map(BlockSummary::sent).toList();
  }

  public Optional<String> firstProblem() {
    return summaries.stream().map(BlockSummary::firstProblem).filter(Objects::nonNull).findFirst();
  }

  public Written write(BatchWriter writer) {
    if (summaries.isEmpty()) {
      return Written.NOTHING;
    }
    // Spark broadcasts a stage's closure, and with it the verdicts, once to each executor.
    Map<BlockKey, DedupResult> toSend = results;
    return blocks
        .mapPartitions(held -> List.of(writer.write(held, toSend)).iterator())
        .collect()
        .stream()
        .reduce(Written.NOTHING, Written::plus);
  }

  @Override
  public void close() {
    blocks.unpersist(false);
  }
}
