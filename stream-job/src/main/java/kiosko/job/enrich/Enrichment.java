package kiosko.job.enrich;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import java.util.ArrayList;
import java.util.List;
import kiosko.inputs.dimension.Dimension;
import kiosko.job.source.decode.RecordDecoder;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import kiosko.spark.expression.DerivedColumns;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Turns Kafka records into rows of {@link RowLayout}: decode, join each dimension by broadcast,
 * derive.
 */
public final class Enrichment {
  private static final String ORDER = "decoded order";
  private static final String KEY = "record key";
  private static final String VALUE = "record value";
  private static final String SENT_AT = "record timestamp";

  private Enrichment() {}

  /** {@code records} has the columns of Spark's Kafka source. No record is dropped or shuffled. */
  public static Dataset<Row> of(
      Dataset<Row> records, DimensionSnapshot snapshot, @Nullable SchemaRegistry registry) {
    Pipeline pipeline = snapshot.pipeline();
    Dataset<Row> rows = decode(records, pipeline, registry);
    Column unmatched = lit(null).cast(DataTypes.StringType);
    List<Dimension> dimensions = snapshot.loaded().dimensions();
    for (int i = 0; i < dimensions.size(); i++) {
      DimensionJoin join = new DimensionJoin(dimensions.get(i), i);
      rows =
          rows.join(broadcast(join.rows(records.sparkSession())), join.condition(), "left_outer");
      unmatched = coalesce(unmatched, join.mismatch());
    }
    return inRowLayout(
        DerivedColumns.add(rows, pipeline.derived(), snapshot.derived()), unmatched, snapshot);
  }

  /** The pipeline's fields, all null for a malformed record, beside the record itself. */
  public static Dataset<Row> decode(
      Dataset<Row> records, Pipeline pipeline, @Nullable SchemaRegistry registry) {
    Column sentAt =
        List.of(records.columns()).contains("timestamp")
            ? col("timestamp")
            : lit(null).cast(DataTypes.TimestampType);
    return records
        .select(
            new RecordDecoder(pipeline, registry).applyTo(col("value")).as(ORDER),
            col("partition").as(Columns.PARTITION),
            col("offset").as(Columns.OFFSET),
            col("key").as(KEY),
            col("value").as(VALUE),
            sentAt.as(SENT_AT))
        .select(
            col("`" + ORDER + "`.*"),
            col(Columns.PARTITION),
            col(Columns.OFFSET),
            col(KEY),
            col(VALUE),
            col(SENT_AT));
  }

  private static Dataset<Row> inRowLayout(
      Dataset<Row> rows, Column unmatched, DimensionSnapshot snapshot) {
    // An unmatched order lacks its dimension's columns, so what fails on it may yet succeed.
    Column underivable =
        when(
            col(DerivedColumns.FAILED).isNotNull().and(unmatched.isNull()),
            col(DerivedColumns.FAILED));
    List<Column> columns =
        new ArrayList<>(List.of(SparkTypes.columns(Field.names(snapshot.columns()))));
    columns.addAll(
        List.of(
            col(Columns.PARTITION),
            col(Columns.OFFSET),
            lit(snapshot.version()),
            lit(0L),
            col(KEY),
            col(VALUE),
            coalesce(col(RecordDecoder.PROBLEM), underivable),
            unmatched,
            col(SENT_AT)));
    columns.addAll(Fingerprints.ofNewOrder(snapshot));
    return rows.select(columns.toArray(Column[]::new));
  }
}
