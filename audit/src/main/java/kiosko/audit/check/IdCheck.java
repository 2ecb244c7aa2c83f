package kiosko.audit.check;

import static kiosko.audit.check.IdHashes.HASH;
import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lag;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;
import static org.apache.spark.sql.functions.xxhash64;

import com.google.common.collect.AbstractIterator;
import com.google.common.collect.Iterators;
import com.google.common.primitives.ImmutableLongArray;
import com.google.common.primitives.Longs;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.spark.row.OrderRows;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.Shared;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitSizes;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.correction.Correction;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.expressions.WindowSpec;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Shows that no id is enriched twice with one version. Only a hash of each id is shuffled; the rows
 * whose hashes repeat, usually none, are then compared exactly. An incremental audit still reads
 * every id, but shuffles only those that may equal a new one, unless offsets are the versions.
 */
final class IdCheck {
  private static final int HASHES_PER_TASK = 2_000_000;
  private static final int SIEVE_CELLS_PER_HASH = 8;
  private static final int CELLS_PER_NEW_ID = 16;
  private static final int MAX_CELLS = 1 << 27;

  private static final String EARLIER = "earlier sequence";

  private static final String SPREAD = "in several partitions";

  private IdCheck() {}

  static Findings run(AuditInput input, long rows) {
    Pipeline pipeline = input.current.pipeline();
    Dataset<Row> records = OrderRows.firstOf(input.enriched, pipeline);
    if (pipeline.shape().byOffset()) {
      Column hash = xxhash64(SparkTypes.columns(pipeline.idAndVersion()));
      // Each offset is a version of its own, but only within one partition.
      Dataset<Row> spread =
          records
              .groupBy(hash.as(HASH))
              .agg(
                  functions
                      .min(Columns.PARTITION)
                      .notEqual(functions.max(Columns.PARTITION))
                      .as(SPREAD))
              .where(col(SPREAD));
      return spread.isEmpty()
          ? new Findings()
          : classify(input, records.join(spread, hash.equalTo(col(HASH)), "left_semi"), rows);
    }
    int buckets = (int) Math.max(input.context.defaultParallelism(), rows / HASHES_PER_TASK + 1);
    Shared<BitSet> wanted = new Shared<>(input.spark, sieveOfAudited(input));
    JavaRDD<Long> repeated =
        IdHashes.of(input.enriched, pipeline)
            .mapPartitionsToPair(part -> inBuckets(part, buckets, wanted.value()))
            .partitionBy(new HashPartitioner(buckets))
            .values()
            .mapPartitions(IdCheck::repeatedIn);
    if (repeated.count() == 0) {
      return new Findings();
    }
    Dataset<Row> hashes = input.spark.createDataset(repeated.rdd(), Encoders.LONG()).toDF(HASH);
    Dataset<Row> suspects =
        IdHashes.withPositions(input.enriched, pipeline).join(hashes, HASH, "left_semi");
    return classify(
        input,
        records.join(suspects, new String[] {Columns.PARTITION, Columns.OFFSET}, "left_semi"),
        rows);
  }

  /**
   * Its last bit marks its length. In a full audit it has one cell, which lets everything through.
   */
  private static BitSet sieveOfAudited(AuditInput input) {
    Set<Block.Key> blocks = input.increment.blocks();
    int cells =
        blocks == null
            ? 1
            : (int)
                Math.min(MAX_CELLS, 1 + ((long) blocks.size() << Block.BITS) * CELLS_PER_NEW_ID);
    BitSet start = new BitSet();
    start.set(blocks == null ? 0 : cells, cells + 1);
    return blocks == null
        ? start
        : IdHashes.of(input.auditedEnriched, input.current.pipeline())
            .aggregate(
                start,
                (sieve, hashes) -> {
                  LongStream.of(hashes).forEach(hash -> sieve.set(cellOf(hash, cells)));
                  return sieve;
                },
                (sieve, more) -> {
                  sieve.or(more);
                  return sieve;
                });
  }

  /** A task's hashes that the sieve lets through, a bounded number at a time. */
  private static Iterator<Tuple2<Integer, long[]>> inBuckets(
      Iterator<long[]> batches, int buckets, BitSet sieve) {
    int cells = sieve.length() - 1;
    long[] words = sieve.toLongArray();
    return Iterators.concat(
        new AbstractIterator<Iterator<Tuple2<Integer, long[]>>>() {
          @Override
          protected @Nullable Iterator<Tuple2<Integer, long[]>> computeNext() {
            if (!batches.hasNext()) {
              return endOfData();
            }
            ImmutableLongArray.Builder[] filled = new ImmutableLongArray.Builder[buckets];
            Arrays.setAll(filled, bucket -> ImmutableLongArray.builder());
            for (int read = 0; read < HASHES_PER_TASK && batches.hasNext(); ) {
              long[] hashes = batches.next();
              read += hashes.length;
              int passed = sift(hashes, words, cells);
              for (int i = 0; i < passed; i++) {
                filled[cellOf(hashes[i] << Integer.SIZE, buckets)].add(hashes[i]);
              }
            }
            return IntStream.range(0, buckets)
                .mapToObj(bucket -> new Tuple2<>(bucket, filled[bucket].build().toArray()))
                .iterator();
          }
        });
  }

  /**
   * Moves those that pass to the front, and counts them. With no branch, the loop's cache misses
   * overlap.
   */
  private static int sift(long[] hashes, long[] sieve, int cells) {
    int passed = 0;
    for (long hash : hashes) {
      int cell = cellOf(hash, cells);
      hashes[passed] = hash;
      passed += (int) (sieve[cell / Long.SIZE] >>> cell) & 1;
    }
    return passed;
  }

  private static Iterator<Long> repeatedIn(Iterator<long[]> parts) {
    long[] hashes = Longs.concat(Iterators.toArray(parts, long[].class));
    // Sorting takes most of the time, and a hash that is alone in its cell of a sieve needs none.
    int cells = (int) Math.min(Integer.MAX_VALUE, 1 + SIEVE_CELLS_PER_HASH * (long) hashes.length);
    BitSet taken = new BitSet(cells);
    BitSet shared = new BitSet(cells);
    for (long hash : hashes) {
      int cell = cellOf(hash, cells);
      (taken.get(cell) ? shared : taken).set(cell);
    }
    long[] suspects =
        LongStream.of(hashes).filter(hash -> shared.get(cellOf(hash, cells))).sorted().toArray();
    return IntStream.range(1, suspects.length)
        .filter(i -> suspects[i] == suspects[i - 1])
        .mapToObj(i -> suspects[i])
        .iterator();
  }

  private static int cellOf(long hash, int cells) {
    return (int) (((hash >>> Integer.SIZE) * cells) >>> Integer.SIZE);
  }

  private static Findings classify(AuditInput input, Dataset<Row> suspects, long rows) {
    Pipeline pipeline = input.current.pipeline();
    List<String> id = pipeline.id();
    WindowSpec sameId =
        Window.partitionBy(SparkTypes.columns(pipeline.idAndVersion()))
            .orderBy(Columns.SEQUENCE, Columns.PARTITION, Columns.OFFSET);
    Column isRepeat =
        pipeline.shape().byOffset()
            ? lag(Columns.PARTITION, 1).over(sameId).notEqual(col(Columns.PARTITION))
            : lit(true);
    DuplicateWindow window = input.commit.state().window();
    NavigableMap<Long, Long> removedBy = new TreeMap<>();
    input.corrections.stream()
        .filter(correction -> correction.kind() == Correction.Kind.ERASE)
        .filter(erasure -> erasure.columns().isEmpty())
        .forEach(erasure -> removedBy.put(erasure.commitSequence(), erasure.rows()));
    // By commit, how many rows it and all earlier ones wrote.
    NavigableMap<Long, Long> rowsUpTo = new TreeMap<>();
    if (window.sizes().stream().anyMatch(size -> rows > size.orders())) {
      CommitSizes.of(input.enriched, pipeline)
          .forEach((sequence, size) -> rowsUpTo.put(sequence, total(rowsUpTo.lastEntry()) + size));
    }
    return Findings.in(
        suspects
            .select(
                col(Columns.PARTITION),
                col(Columns.OFFSET),
                OrderRows.idText(id),
                col(Columns.SEQUENCE),
                when(isRepeat, lag(Columns.SEQUENCE, 1).over(sameId)).as(EARLIER))
            .where(col(EARLIER).isNotNull()),
        row -> {
          DuplicateWindow.Size size = window.sizeAt(row.getLong(3));
          long rowsBetween =
              total(rowsUpTo.lowerEntry(row.getLong(3)))
                  - total(rowsUpTo.floorEntry(row.getLong(4)));
          // What an erasure removed after the first of the two may have lain between them.
          long removed =
              removedBy.tailMap(row.getLong(4)).values().stream().mapToLong(Long::longValue).sum();
          boolean isBeyond = rowsBetween + removed >= size.orders();
          return new Finding(
              !isBeyond ? Kind.DOUBLED : size.chosen() ? Kind.BEYOND_WINDOW : Kind.LEGACY_ROW,
              row.getInt(0),
              row.getLong(1),
              row.getString(2),
              isBeyond ? beyond(size) : "has an id that was already enriched");
        });
  }

  private static String beyond(DuplicateWindow.Size size) {
    return size.chosen()
        ? format(
            "was enriched again, more than the duplicate window of %,d orders later", size.orders())
        : format(
            "was enriched again by an earlier release, which remembered only %,d orders",
            size.orders());
  }

  private static long total(Map.@Nullable Entry<Long, Long> rowsUpTo) {
    return rowsUpTo == null ? 0 : rowsUpTo.getValue();
  }
}
