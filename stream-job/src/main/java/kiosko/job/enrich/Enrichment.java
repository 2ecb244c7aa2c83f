package kiosko.job.enrich;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import java.util.ArrayList;
import java.util.List;
import kiosko.inputs.dimension.Dimension;
import kiosko.job.source.decode.TaskChunk;
import kiosko.schemas.value.Field;
import kiosko.spark.expression.DerivedColumns;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Joins decoded orders to each dimension of one snapshot by broadcast, and derives their columns.
 * Spark's plan gives exactly one row for each of a chunk's, with only what it has found out: {@link
 * EnrichedChunk} puts that together with the order.
 */
public final class Enrichment {
  private final DimensionSnapshot snapshot;
  private final Broadcast<List<EncodedDimension>> encoded;

  public Enrichment(SparkSession spark, DimensionSnapshot snapshot) {
    this.snapshot = snapshot;
    this.encoded =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .broadcast(snapshot.loaded().dimensions().stream().map(EncodedDimension::new).toList());
  }

  public DimensionSnapshot snapshot() {
    return snapshot;
  }

  /** {@code orders} has the columns of a {@link Chunk}. None is dropped or shuffled. */
  public Dataset<Row> applyTo(Dataset<Row> orders) {
    Dataset<Row> rows = orders;
    Column unmatched = lit(null).cast(DataTypes.StringType);
    List<Column> rowNumbers = new ArrayList<>();
    List<Dimension> dimensions = snapshot.loaded().dimensions();
    for (int i = 0; i < dimensions.size(); i++) {
      DimensionJoin join = new DimensionJoin(snapshot.loaded(), i);
      String number = "dimension " + i + " row";
      StructType columns = join.columns().add(number, DataTypes.IntegerType, false);
      rows =
          rows.join(
              broadcast(rowsOf(orders.sparkSession(), i, columns)),
              join.condition().and(join.applies()),
              "left_outer");
      unmatched = coalesce(unmatched, join.mismatch());
      rowNumbers.add(col(number));
    }
    List<Column> found =
        new ArrayList<>(List.of(col(Columns.OFFSET), unmatched, col(DerivedColumns.FAILED)));
    found.addAll(rowNumbers);
    found.addAll(List.of(SparkTypes.columns(Field.names(snapshot.derived()))));
    return DerivedColumns.add(rows, snapshot.loaded(), snapshot.derived())
        .select(found.toArray(Column[]::new));
  }

  /** For the task that runs {@link #applyTo} on {@code chunk}. */
  public EnrichedChunk.Source results(TaskChunk chunk) {
    return new EnrichedChunk.Source(
        chunk, snapshot.pipeline().fields().size(), encoded, snapshot.derived());
  }

  private Dataset<Row> rowsOf(SparkSession spark, int dimension, StructType columns) {
    // The task must not capture this object.
    Broadcast<List<EncodedDimension>> shared = encoded;
    JavaRDD<InternalRow> rows =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(List.of(dimension), 1)
            .flatMap(position -> shared.value().get(position).rows());
    return InternalRows.toDataset(spark, rows, columns);
  }
}
