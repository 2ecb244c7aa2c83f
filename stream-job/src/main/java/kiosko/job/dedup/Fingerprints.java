package kiosko.job.dedup;

import com.google.common.primitives.Ints;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import kiosko.job.dedup.FingerprintBatch.Rule;
import kiosko.job.source.decode.Chunk;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * An order in 128 bits: 96 for its id and version, and 32 for its fields. They are the same if the
 * pipeline's fields have been reordered. The index stores them, so any other change to them needs a
 * new format version of its manifest.
 *
 * <p>A row that was enriched before a field was added can be compared only on the fields that it
 * has. So a new order has a content hash for each set of fields that the table has had, the current
 * one first, and a stored row has that of its own set. An order with items has the sum of its rows'
 * hashes, so that those can be read back in any order.
 */
public final class Fingerprints implements Serializable {
  private static final long HIGH_SEED = 0x243F6A8885A308D3L;
  private static final long LOW_SEED = 0x13198A2E03707344L;

  private final List<Field> fields;
  private final Rule rule;
  private final boolean marksIds;
  private final boolean isCorrected;
  private final int deleted;
  private final int[] id;
  private final int[] idAndVersion;

  // For each set of fields, newest first: the version that brought it, and those not in the id.
  private final int[] versions;
  private final int[][] contents;

  public Fingerprints(DimensionSnapshot snapshot) {
    Pipeline pipeline = snapshot.pipeline();
    List<String> key = pipeline.idAndVersion();
    Map<String, Integer> since = snapshot.fieldSince();
    this.fields = pipeline.fields();
    this.rule =
        pipeline.shape().byOffset()
            ? Rule.IN_ONE_PARTITION
            : pipeline.hasItems() ? Rule.ONCE_WITH_ITEMS : Rule.ONCE;
    this.marksIds = marksIds(pipeline);
    this.isCorrected = snapshot.isCorrected();
    this.deleted = pipeline.deletedOrdinal();
    this.id = ordinals(pipeline.id()::contains);
    this.idAndVersion = ordinals(key::contains);
    this.versions =
        Ints.toArray(since.values().stream().distinct().sorted(Comparator.reverseOrder()).toList());
    this.contents =
        IntStream.of(versions)
            .mapToObj(
                version ->
                    ordinals(name -> !key.contains(name) && since.getOrDefault(name, 0) <= version))
            .toArray(int[][]::new);
  }

  /**
   * Whether the index also holds each id alone, to notice that {@code where} leaves out a change to
   * an enriched order.
   */
  public static boolean marksIds(Pipeline pipeline) {
    return pipeline.hasVersions() && pipeline.shape().where() != null;
  }

  /** Whether an order's content is the sum of its rows'. */
  public boolean sumsContent() {
    return rule == Rule.ONCE_WITH_ITEMS;
  }

  private int[] ordinals(Predicate<String> wanted) {
    List<String> names = Field.names(fields);
    return names.stream().filter(wanted).sorted().mapToInt(names::indexOf).toArray();
  }

  /** Of the first {@code count} of these records. */
  public FingerprintBatch ofNewOrders(Chunk chunk, int[] records, int count) {
    int[] rows = firstRows(chunk, records, count);
    FingerprintBatch batch = ofIds(chunk.columns(), rows);
    if (rule == Rule.IN_ONE_PARTITION) {
      return withPartitions(batch, chunk.partitions(), rows);
    }
    int[] all = IntStream.range(0, chunk.columns().size()).toArray();
    for (int set = 0; set < versions.length; set++) {
      long[] content = hash(chunk.columns(), contents[set], all, versions[set]);
      for (int i = 0; i < count; i++) {
        int sum = 0;
        for (int row = rows[i], end = chunk.firstRow(records[i] + 1); row < end; row++) {
          sum += (int) content[row];
        }
        batch.setContent(i, set, sum);
      }
    }
    return batch;
  }

  /**
   * An enriched record adds its id, without the version, to the index. One that {@code where}
   * leaves out only looks the id up.
   */
  public FingerprintBatch marksOf(Chunk chunk, int[] records, int count) {
    FingerprintBatch marks = marksOf(chunk.columns(), firstRows(chunk, records, count));
    for (int i = 0; i < count; i++) {
      marks.setContent(i, 0, chunk.isLeftOut(records[i]) ? FingerprintBatch.ASK : 0);
    }
    return marks;
  }

  /**
   * A deletion marks nothing: an envelope's bypasses {@code where}, so it may be of an order that
   * was left out.
   */
  public boolean marks(ColumnBatch orders, int row) {
    return marksIds && orders.column(deleted).number(row) == 0;
  }

  /** Of every row. The batch has the columns of {@link #select}. */
  FingerprintBatch ofStoredRows(ColumnBatch stored) {
    int[] rows = IntStream.range(0, stored.size()).toArray();
    FingerprintBatch batch = ofIds(stored, rows);
    if (rule == Rule.IN_ONE_PARTITION) {
      return withPartitions(batch, stored.column(fields.size() + 1), rows);
    }
    // The oldest first, so that a row ends with the newest set that it has.
    for (int set = versions.length - 1; set >= 0; set--) {
      long[] content = hash(stored, contents[set], rows, versions[set]);
      for (int row : rows) {
        if (set == versions.length - 1
            || versions[set] <= stored.column(fields.size()).number(row)) {
          batch.setContent(row, 0, (int) content[row]);
        }
      }
    }
    return batch;
  }

  FingerprintBatch marksOfStoredRows(ColumnBatch stored) {
    return marksOf(
        stored, IntStream.range(0, stored.size()).filter(row -> marks(stored, row)).toArray());
  }

  /** The pipeline's fields, the snapshot's version, the partition, and then those named. */
  Dataset<Row> select(Dataset<Row> enriched, String... more) {
    List<String> names = new ArrayList<>(Field.names(fields));
    names.addAll(List.of(Columns.DIMENSIONS_VERSION, Columns.PARTITION));
    names.addAll(List.of(more));
    return enriched
        .withColumn(Columns.DIMENSIONS_VERSION, Columns.versionOfFields(isCorrected))
        .select(SparkTypes.columns(names));
  }

  private FingerprintBatch ofIds(ColumnBatch orders, int[] rows) {
    return withIds(
        new FingerprintBatch(
            rule, rule == Rule.IN_ONE_PARTITION ? 1 : versions.length, rows.length),
        orders,
        idAndVersion,
        rows,
        0);
  }

  private FingerprintBatch marksOf(ColumnBatch orders, int[] rows) {
    return withIds(new FingerprintBatch(Rule.MARK, 1, rows.length), orders, id, rows, 1);
  }

  private static FingerprintBatch withIds(
      FingerprintBatch batch, ColumnBatch orders, int[] ordinals, int[] rows, int salt) {
    long[] high = hash(orders, ordinals, rows, HIGH_SEED + salt);
    long[] low = hash(orders, ordinals, rows, LOW_SEED + salt);
    for (int i = 0; i < rows.length; i++) {
      batch.setId(i, high[i], (int) low[i]);
    }
    return batch;
  }

  private static FingerprintBatch withPartitions(
      FingerprintBatch batch, ColumnBuffer partitions, int[] rows) {
    for (int i = 0; i < rows.length; i++) {
      batch.setContent(i, 0, (int) partitions.number(rows[i]));
    }
    return batch;
  }

  private static int[] firstRows(Chunk chunk, int[] records, int count) {
    int[] rows = new int[count];
    for (int i = 0; i < count; i++) {
      rows[i] = chunk.firstRow(records[i]);
    }
    return rows;
  }

  private static long[] hash(ColumnBatch orders, int[] ordinals, int[] rows, long seed) {
    long[] hashes = new long[rows.length];
    Arrays.fill(hashes, seed);
    for (int ordinal : ordinals) {
      ColumnBuffer column = orders.column(ordinal);
      for (int i = 0; i < rows.length; i++) {
        hashes[i] = column.hash(rows[i], hashes[i]);
      }
    }
    return hashes;
  }
}
