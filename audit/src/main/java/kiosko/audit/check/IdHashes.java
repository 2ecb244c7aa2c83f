package kiosko.audit.check;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.spark.column.ColumnarScans;
import kiosko.spark.column.ValueHashes;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** A 64-bit hash of each enriched record's id and version, computed a column at a time. */
final class IdHashes {
  static final String HASH = "id hash";

  private IdHashes() {}

  /** An array for each batch of rows. Of a record with items, only the first row counts. */
  static JavaRDD<long[]> of(Dataset<Row> enriched, Pipeline pipeline) {
    Dataset<Row> keys =
        select(enriched, pipeline, pipeline.hasItems() ? List.of(Pipeline.ITEM_INDEX) : List.of());
    int[] key = ordinals(keys, pipeline.idAndVersion());
    int item = pipeline.hasItems() ? keys.schema().fieldIndex(Pipeline.ITEM_INDEX) : -1;
    return ColumnarScans.of(keys)
        .map(
            batch -> {
              long[] hashes = hashesIn(batch, key);
              if (item < 0) {
                return hashes;
              }
              long[] items = EnrichedScan.numbers(batch.column(item), hashes.length);
              return IntStream.range(0, hashes.length)
                  .filter(row -> items[row] <= 0)
                  .mapToLong(row -> hashes[row])
                  .toArray();
            });
  }

  /** The {@link #HASH}, the partition and the offset of each row. */
  static Dataset<Row> withPositions(Dataset<Row> enriched, Pipeline pipeline) {
    List<String> position = List.of(Columns.PARTITION, Columns.OFFSET);
    Dataset<Row> keys = select(enriched, pipeline, position);
    int[] key = ordinals(keys, pipeline.idAndVersion());
    int[] at = ordinals(keys, position);
    JavaRDD<InternalRow> rows =
        ColumnarScans.of(keys)
            .flatMap(
                batch -> {
                  long[] hashes = hashesIn(batch, key);
                  long[] partitions = EnrichedScan.numbers(batch.column(at[0]), hashes.length);
                  long[] offsets = EnrichedScan.numbers(batch.column(at[1]), hashes.length);
                  return IntStream.range(0, hashes.length)
                      .<InternalRow>mapToObj(
                          row ->
                              new GenericInternalRow(
                                  new Object[] {hashes[row], (int) partitions[row], offsets[row]}))
                      .iterator();
                });
    return InternalRows.toDataset(
        enriched.sparkSession(),
        rows,
        new StructType()
            .add(HASH, DataTypes.LongType)
            .add(Columns.PARTITION, DataTypes.IntegerType)
            .add(Columns.OFFSET, DataTypes.LongType));
  }

  private static long[] hashesIn(ColumnarBatch batch, int[] key) {
    long[][] values = new long[batch.numCols()][];
    IntStream.of(key)
        .forEach(column -> values[column] = ValueHashes.of(batch.column(column), batch.numRows()));
    return RowHash.ofRows(new long[batch.numRows()], values, key);
  }

  /** In the table's order, which is the one that Spark's scan has. */
  private static Dataset<Row> select(Dataset<Row> enriched, Pipeline pipeline, List<String> more) {
    return enriched.select(
        SparkTypes.columns(
            Stream.of(enriched.columns())
                .filter(name -> pipeline.idAndVersion().contains(name) || more.contains(name))
                .toList()));
  }

  private static int[] ordinals(Dataset<Row> rows, List<String> names) {
    return names.stream().mapToInt(rows.schema()::fieldIndex).toArray();
  }
}
