package kiosko.tables.commit;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;

import com.google.common.collect.ObjectArrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.delta.FileLayout;
import kiosko.tables.parquet.ColumnHints;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The columns of {@code enriched} and {@code rejected}. */
public final class Columns {
  public static final String PARTITION = "kafka_partition";
  public static final String OFFSET = "kafka_offset";
  public static final String DIMENSIONS_VERSION = "dimensions_version";
  public static final String SEQUENCE = "commit_sequence";
  public static final String RESTATED_SEQUENCE = "restated_sequence";
  public static final String FIRST_DIMENSIONS_VERSION = "first_dimensions_version";
  public static final String KEY = "key";
  public static final String VALUE = "value";
  public static final String REASON = "reason";
  public static final String DETAIL = "detail";

  public static final String TIMESTAMP = "kafka_timestamp_ms";
  public static final String HEADERS = "headers";
  public static final String ORDER_KEY = "order_key";

  public static final StructType REJECTED =
      with(
              DimensionSnapshot.ORIGIN,
              new StructType()
                  .add(REASON, DataTypes.StringType, false)
                  .add(DETAIL, DataTypes.StringType, false)
                  .add(KEY, DataTypes.BinaryType)
                  .add(VALUE, DataTypes.BinaryType))
          .add(TIMESTAMP, DataTypes.LongType)
          .add(HEADERS, DataTypes.StringType)
          .add(ORDER_KEY, DataTypes.StringType);

  private Columns() {}

  public static StructType enriched(DimensionSnapshot snapshot) {
    Pipeline pipeline = snapshot.pipeline();
    StructField[] columns = SparkTypes.struct(snapshot.columns()).asNullable().fields();
    StructField[] declared = SparkTypes.struct(pipeline.fields()).fields();
    // Only the order's own required fields are sure to have a value, and only if it cannot be
    // deleted or blanked.
    for (int i :
        Field.ordinals(
            pipeline.fields(),
            field -> field.isOfOrder() && !pipeline.hasVersions() && !snapshot.isCorrected())) {
      columns[i] = declared[i];
    }
    return with(snapshot.ownColumns(), new StructType(columns));
  }

  /** True of the rows that were enriched or last restated after one commit, and up to another. */
  public static Column changedBetween(DimensionSnapshot snapshot, long after, long upTo) {
    Column enriched = col(SEQUENCE).between(after + 1, upTo);
    return !snapshot.isCorrected()
        ? enriched
        : col(RESTATED_SEQUENCE)
            .isNull()
            .and(enriched)
            .or(col(RESTATED_SEQUENCE).between(after + 1, upTo));
  }

  /** The snapshot under which a row's fields were read. */
  public static Column versionOfFields(boolean isCorrected) {
    return isCorrected
        ? coalesce(col(FIRST_DIMENSIONS_VERSION), col(DIMENSIONS_VERSION))
        : col(DIMENSIONS_VERSION);
  }

  public static FileLayout enrichedLayout(OutFolder out, DimensionSnapshot snapshot) {
    Set<String> distinct = new HashSet<>(Set.of(OFFSET));
    if (snapshot.pipeline().id().size() == 1) {
      distinct.addAll(snapshot.pipeline().id());
    }
    snapshot.pipeline().fields().stream()
        .filter(field -> field.type().kind() == ValueType.Kind.TIMESTAMP)
        .forEach(field -> distinct.add(field.name()));
    Set<String> keys = new HashSet<>(snapshot.pipeline().id());
    snapshot.loaded().dimensions().forEach(dimension -> keys.addAll(Field.names(dimension.keys())));
    return new FileLayout(
        out, out.enriched(), enriched(snapshot), new ColumnHints(distinct, keys, Set.of()));
  }

  public static FileLayout rejectedLayout(OutFolder out) {
    return new FileLayout(
        out,
        out.rejected(),
        REJECTED,
        new ColumnHints(Set.of(OFFSET, KEY, VALUE), Set.of(REASON), Set.of()));
  }

  private static StructType with(List<Field> own, StructType columns) {
    return new StructType(
        ObjectArrays.concat(columns.fields(), SparkTypes.struct(own).fields(), StructField.class));
  }
}
