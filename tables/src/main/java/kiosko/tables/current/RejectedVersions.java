package kiosko.tables.current;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import com.google.common.collect.ObjectArrays;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.wire.JsonTree;
import kiosko.spark.row.OrderRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * Finds the orders that {@code current} has wrong, or lacks, since their newest version is in
 * {@code rejected}.
 */
public final class RejectedVersions {
  private static final String VERSION = "whole version";

  private static final String ENRICHED = "is enriched";

  private RejectedVersions() {}

  /**
   * The value of {@link Columns#ORDER_KEY}: a JSON object of the id's and the version's fields, as
   * text.
   */
  public static String orderKey(Map<String, String> fields) {
    return JsonTree.MAPPER.valueToTree(fields).toString();
  }

  /**
   * How many such orders there are. It leaves out the records whose id or version cannot be read.
   */
  public static long count(
      Pipeline pipeline, Counts counts, Dataset<Row> enriched, Dataset<Row> rejected) {
    if (counts.rejected() == counts.duplicate()) {
      return 0;
    }
    Column texts =
        functions.from_json(
            col(Columns.ORDER_KEY),
            DataTypes.createMapType(DataTypes.StringType, DataTypes.StringType));
    Stream<Column> fields =
        pipeline.idAndVersion().stream()
            .map(
                name ->
                    texts
                        .getItem(name)
                        .try_cast(enriched.schema().apply(name).dataType())
                        .as(name));
    Dataset<Row> refused =
        versionsIn(
            pipeline,
            rejected
                .where(col(Columns.REASON).notEqual(Reason.DUPLICATE.label()))
                .select(
                    Stream.concat(fields, Stream.of(col(Columns.OFFSET))).toArray(Column[]::new))
                .na()
                .drop());
    String[] id = pipeline.id().toArray(String[]::new);
    Dataset<Row> stored =
        versionsIn(pipeline, OrderRows.firstOf(enriched, pipeline).join(refused, id, "left_semi"));
    return refused
        .withColumn(ENRICHED, lit(false))
        .unionByName(stored.withColumn(ENRICHED, lit(true)))
        .groupBy(SparkTypes.columns(pipeline.id()))
        // Of two equal versions, the enriched one counts.
        .agg(functions.max(functions.struct(col(VERSION), col(ENRICHED))).as(VERSION))
        .where(not(col(VERSION).getField(ENRICHED)))
        .count();
  }

  public static String describe(long orders) {
    return format(
        "The newest version of %s is in rejected, so current has an older one, or none.",
        counted(orders, "order"));
  }

  private static Dataset<Row> versionsIn(Pipeline pipeline, Dataset<Row> rows) {
    return rows.select(
        ObjectArrays.concat(
            SparkTypes.columns(pipeline.id()),
            functions.struct(SparkTypes.columns(pipeline.shape().versionColumns())).as(VERSION)));
  }
}
