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
import kiosko.schemas.value.Field;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.column.ColumnBuffer;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * An order in 128 bits: 96 for its id and 32 for its fields. They are never stored, only computed
 * again from the table, and are the same if the pipeline's fields have been reordered.
 *
 * <p>A row that was enriched before a field was added can be compared only on the fields that it
 * has. So a new order has a content hash for each set of fields that the table has had, the current
 * one first, and a stored row has that of its own set.
 */
public final class Fingerprints implements Serializable {
  private static final long HIGH_SEED = 0x243F6A8885A308D3L;
  private static final long LOW_SEED = 0x13198A2E03707344L;

  private final List<Field> fields;
  private final int[] id;
  // For each set of fields, newest first: the version that brought it, and those not in the id.
  private final int[] versions;
  private final int[][] contents;

  public Fingerprints(DimensionSnapshot snapshot) {
    List<String> idNames = snapshot.pipeline().id();
    Map<String, Integer> since = snapshot.fieldSince();
    this.fields = snapshot.pipeline().fields();
    this.id = ordinals(idNames::contains);
    this.versions =
        Ints.toArray(since.values().stream().distinct().sorted(Comparator.reverseOrder()).toList());
    this.contents =
        IntStream.of(versions)
            .mapToObj(
                version ->
                    ordinals(
                        name -> !idNames.contains(name) && since.getOrDefault(name, 0) <= version))
            .toArray(int[][]::new);
  }

  private int[] ordinals(Predicate<String> wanted) {
    List<String> names = Field.names(fields);
    return names.stream().filter(wanted).sorted().mapToInt(names::indexOf).toArray();
  }

  /** Of the first {@code count} of these rows. The batch starts with the pipeline's fields. */
  public FingerprintBatch ofNewOrders(ColumnBatch orders, int[] rows, int count) {
    FingerprintBatch batch = new FingerprintBatch(versions.length, count);
    long[] high = hash(orders, id, rows, count, HIGH_SEED);
    long[] low = hash(orders, id, rows, count, LOW_SEED);
    for (int i = 0; i < count; i++) {
      batch.setId(i, high[i], (int) low[i]);
    }
    for (int set = 0; set < versions.length; set++) {
      long[] content = hash(orders, contents[set], rows, count, versions[set]);
      for (int i = 0; i < count; i++) {
        batch.setContent(i, set, (int) content[i]);
      }
    }
    return batch;
  }

  /** Of every row. The batch has the pipeline's fields, and then the snapshot's version. */
  FingerprintBatch ofStoredRows(ColumnBatch rows) {
    FingerprintBatch batch =
        ofNewOrders(rows, IntStream.range(0, rows.size()).toArray(), rows.size());
    for (int row = 0; row < rows.size(); row++) {
      int set = 0;
      while (set < versions.length - 1 && versions[set] > rows.column(fields.size()).number(row)) {
        set++;
      }
      batch.setContent(row, 0, batch.content(row, set));
    }
    return batch;
  }

  /** The columns for {@link #ofStoredRows}, and then those named. */
  Dataset<Row> select(Dataset<Row> enriched, String... more) {
    List<String> names = new ArrayList<>(Field.names(fields));
    names.add(Columns.DIMENSIONS_VERSION);
    names.addAll(List.of(more));
    return enriched.select(SparkTypes.columns(names));
  }

  private static long[] hash(ColumnBatch orders, int[] ordinals, int[] rows, int count, long seed) {
    long[] hashes = new long[count];
    Arrays.fill(hashes, seed);
    for (int ordinal : ordinals) {
      ColumnBuffer column = orders.column(ordinal);
      for (int i = 0; i < count; i++) {
        hashes[i] = column.hash(rows[i], hashes[i]);
      }
    }
    return hashes;
  }
}
