package kiosko.audit.order;

import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat_ws;
import static org.apache.spark.sql.functions.xxhash64;

import com.google.common.collect.Iterators;
import com.google.common.primitives.ImmutableLongArray;
import com.google.common.primitives.Longs;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.audit.finding.Findings;
import kiosko.audit.input.AuditInput;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.spark.row.Catalyst;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitSizes;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Shows that no id is enriched twice. Only a hash of each id is shuffled; the rows whose hashes
 * repeat, usually none, are then compared exactly.
 */
public final class IdCheck {
  private static final int HASHES_PER_TASK = 2_000_000;
  private static final String HASH = "id hash";
  private static final String EARLIER = "earlier sequence";

  private IdCheck() {}

  public static Findings run(AuditInput input, long rows) {
    Column hash = xxhash64(SparkTypes.columns(input.current().pipeline().id()));
    int buckets = (int) Math.max(input.context().defaultParallelism(), rows / HASHES_PER_TASK + 1);
    JavaRDD<Long> repeated =
        Catalyst.internalRows(input.enriched().select(hash))
            .mapPartitionsToPair(part -> inBuckets(part, buckets))
            .partitionBy(new HashPartitioner(buckets))
            .values()
            .mapPartitions(IdCheck::repeatedIn);
    if (repeated.count() == 0) {
      return new Findings();
    }
    Dataset<Row> hashes = input.spark().createDataset(repeated.rdd(), Encoders.LONG()).toDF(HASH);
    return classify(
        input, input.enriched().join(hashes, hash.equalTo(col(HASH)), "left_semi"), rows);
  }

  static Column idText(DimensionSnapshot snapshot) {
    return concat_ws(
        "|",
        Stream.of(SparkTypes.columns(snapshot.pipeline().id()))
            .map(part -> part.cast(DataTypes.StringType))
            .toArray(Column[]::new));
  }

  private static Iterator<Tuple2<Integer, long[]>> inBuckets(
      Iterator<UnsafeRow> hashes, int buckets) {
    ImmutableLongArray.Builder[] filled =
        Stream.generate(ImmutableLongArray::builder)
            .limit(buckets)
            .toArray(ImmutableLongArray.Builder[]::new);
    hashes.forEachRemaining(
        row -> filled[Math.floorMod(row.getLong(0), buckets)].add(row.getLong(0)));
    return IntStream.range(0, buckets)
        .mapToObj(bucket -> new Tuple2<>(bucket, filled[bucket].build().toArray()))
        .iterator();
  }

  private static Iterator<Long> repeatedIn(Iterator<long[]> parts) {
    long[] hashes = Longs.concat(Iterators.toArray(parts, long[].class));
    Arrays.sort(hashes);
    return IntStream.range(1, hashes.length)
        .filter(i -> hashes[i] == hashes[i - 1])
        .mapToObj(i -> hashes[i])
        .iterator();
  }

  private static Findings classify(AuditInput input, Dataset<Row> suspects, long rows) {
    DimensionSnapshot snapshot = input.current();
    Column earlier =
        functions
            .lag(col(Columns.SEQUENCE), 1)
            .over(
                Window.partitionBy(SparkTypes.columns(snapshot.pipeline().id()))
                    .orderBy(Columns.SEQUENCE, Columns.PARTITION, Columns.OFFSET));
    DuplicateWindow window = input.record().state().window();
    NavigableMap<Long, Long> rowsUpTo =
        window.sizes().stream().anyMatch(size -> rows > size.orders())
            ? rowsUpToEachCommit(input.enriched())
            : new TreeMap<>();
    return Findings.in(
        suspects
            .select(
                col(Columns.PARTITION),
                col(Columns.OFFSET),
                idText(snapshot),
                col(Columns.SEQUENCE),
                earlier.as(EARLIER))
            .where(col(EARLIER).isNotNull()),
        row -> {
          DuplicateWindow.Size size = window.sizeAt(row.getLong(3));
          boolean forgotten =
              total(rowsUpTo.lowerEntry(row.getLong(3)))
                      - total(rowsUpTo.floorEntry(row.getLong(4)))
                  >= size.orders();
          return new Finding(
              forgotten && size.chosen() ? Kind.BEYOND_WINDOW : Kind.DOUBLED,
              row.getInt(0),
              row.getLong(1),
              row.getString(2),
              forgotten ? beyond(size) : "has an id that was already enriched");
        });
  }

  private static String beyond(DuplicateWindow.Size size) {
    return size.chosen()
        ? format(
            "was enriched again, more than the duplicate window of %,d orders later", size.orders())
        : format(
            "was enriched again, more than the default duplicate window of %,d orders later: enrich into a new --out with a larger --duplicate-window",
            size.orders());
  }

  private static long total(Map.@Nullable Entry<Long, Long> rowsUpTo) {
    return rowsUpTo == null ? 0 : rowsUpTo.getValue();
  }

  private static NavigableMap<Long, Long> rowsUpToEachCommit(Dataset<Row> enriched) {
    NavigableMap<Long, Long> upTo = new TreeMap<>();
    CommitSizes.of(enriched)
        .forEach((sequence, rows) -> upTo.put(sequence, total(upTo.lastEntry()) + rows));
    return upTo;
  }
}
