package kiosko.job.dedup;

import static org.apache.spark.sql.functions.col;

import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.core.time.Background;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.row.InternalRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.DuplicateWindow.Generation;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;

/** Builds the duplicate index from {@code enriched}, which is the only place that ids are kept. */
public final class IndexLoader {
  private IndexLoader() {}

  public static DuplicateIndex load(
      Dataset<Row> enriched, DimensionSnapshot snapshot, DuplicateWindow window, long backlog) {
    DuplicateIndex index = new DuplicateIndex(window, backlog);
    if (window.remembered() == 0) {
      return index;
    }
    Fingerprints fingerprints = new Fingerprints(snapshot);
    long until = Long.MAX_VALUE;
    Background<?> restoring = Background.run("index", () -> {});
    for (Generation generation : Lists.reverse(window.generations())) {
      Column sequence = col(Columns.SEQUENCE);
      Dataset<Row> rows =
          enriched.where(sequence.geq(generation.firstSequence()).and(sequence.lt(until)));
      until = generation.firstSequence();
      if (generation.orders() == 0) {
        continue;
      }
      Dataset<Row> stored = fingerprints.select(rows);
      StructType columns = stored.schema();
      JavaRDD<FingerprintBatch> packed =
          InternalRows.of(stored).mapPartitions(part -> pack(part, columns, fingerprints));
      // A few partitions at a time, so that the driver never holds all fingerprints twice. It
      // indexes one group while Spark reads the next.
      List<Integer> partitions = IntStream.range(0, packed.getNumPartitions()).boxed().toList();
      for (List<Integer> some :
          Lists.partition(partitions, packed.context().defaultParallelism())) {
        List<FingerprintBatch>[] read = packed.collectPartitions(Ints.toArray(some));
        restoring.rethrow();
        restoring =
            Background.run(
                "index",
                () ->
                    Stream.of(read)
                        .flatMap(List::stream)
                        .forEach(batch -> index.restore(batch, generation)));
      }
    }
    restoring.rethrow();
    return index;
  }

  private static Iterator<FingerprintBatch> pack(
      Iterator<UnsafeRow> rows, StructType columns, Fingerprints fingerprints) {
    List<FingerprintBatch> packed = new ArrayList<>();
    for (ColumnBatch batch = new ColumnBatch(columns); batch.refill(rows); ) {
      packed.add(fingerprints.ofStoredRows(batch));
      packed.add(fingerprints.marksOfStoredRows(batch));
    }
    return packed.iterator();
  }
}
