package kiosko.audit.check;

import static kiosko.tables.commit.Columns.OFFSET;
import static kiosko.tables.commit.Columns.PARTITION;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.when;
import static org.apache.spark.sql.functions.xxhash64;

import com.google.common.collect.Iterators;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import kiosko.audit.check.AuditInput.SnapshotModel;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.schemas.value.Field;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.spark.expression.DerivedColumns;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.Shared;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.RejectedRecord;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.ErasureLookup;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Decodes, joins and derives rejected records again, and gives one row for each, with the reason
 * {@link #FOUND} for it.
 */
final class RecomputedRejects {
  // No user's column has a space in its name.
  static final String REASON = "given reason";
  static final String SEQUENCE = "given sequence";

  /**
   * Malformed, unmatched, {@link #FILTERED} or {@link #ERASED}, as the audit finds the record; null
   * for a valid order.
   */
  static final String FOUND = "found reason";

  static final String FILTERED = "filtered";
  private static final String ERASED = "of an order that was erased";

  private RecomputedRejects() {}

  static Dataset<Row> of(SparkSession spark, Dataset<Row> rejected, Shared<SnapshotModel> model) {
    DimensionSnapshot snapshot = model.value().snapshot();
    StructType columns =
        SparkTypes.struct(snapshot.loaded().joinedColumns())
            .asNullable()
            .add(PARTITION, DataTypes.IntegerType)
            .add(OFFSET, DataTypes.LongType)
            .add(SEQUENCE, DataTypes.LongType)
            .add(REASON, DataTypes.StringType)
            .add(FOUND, DataTypes.StringType);
    JavaRDD<InternalRow> rows =
        InternalRows.of(
                RejectedRecord.select(
                    rejected,
                    Columns.SEQUENCE,
                    Columns.REASON,
                    Columns.DETAIL,
                    Columns.DIMENSIONS_VERSION))
            .mapPartitions(part -> joined(part, model.value()));
    Column underivable = when(col(DerivedColumns.FAILED).isNotNull(), Reason.MALFORMED.label());
    Dataset<Row> derived =
        DerivedColumns.add(
                InternalRows.toDataset(spark, rows, columns), snapshot.loaded(), snapshot.derived())
            .withColumn(FOUND, coalesce(col(FOUND), underivable));
    // If its items differ, the record is unmatched: that label sorts above malformed.
    return byRecord(derived, snapshot.pipeline(), List.of(SEQUENCE, REASON, FOUND));
  }

  /**
   * One row for each record, in which a field of the items is a hash of all its values, and each of
   * {@code more} its greatest.
   */
  static Dataset<Row> byRecord(Dataset<Row> rows, Pipeline pipeline, List<String> more) {
    if (!pipeline.hasItems()) {
      return rows;
    }
    List<Column> columns = new ArrayList<>();
    for (Field field : pipeline.fields()) {
      Column value = SparkTypes.column(field.name());
      columns.add(
          (field.isOfItem()
                  ? functions.bit_xor(xxhash64(col(Pipeline.ITEM_INDEX), value, value.isNull()))
                  : functions.first(value))
              .as(field.name()));
    }
    more.forEach(name -> columns.add(functions.max(col(name)).as(name)));
    return rows.groupBy(PARTITION, OFFSET)
        .agg(columns.get(0), columns.stream().skip(1).toArray(Column[]::new));
  }

  private static Iterator<InternalRow> joined(Iterator<UnsafeRow> rejected, SnapshotModel model) {
    ReferenceModel reference = model.reference();
    ReferenceDecoder decoder = reference.newDecoder();
    ErasureLookup erased = model.erasures().isEmpty() ? null : model.erasures().newLookup();
    int width = reference.loaded().joinedColumns().size();
    int sequence = RejectedRecord.COLUMNS.size();
    int detail = sequence + 2;
    boolean hasRegistry = reference.loaded().pipeline().registry() != null;
    return Iterators.concat(
        Iterators.transform(
            rejected,
            stored -> {
              // The registry may have gained the schema since, so such a reject is trusted.
              boolean hadNoSchema =
                  hasRegistry
                      && !stored.isNullAt(detail)
                      && stored.getString(detail).startsWith(SchemaRegistry.ANSWER);
              ReferenceDecoder.Decoded decoded =
                  hadNoSchema ? null : decoder.decode(RejectedRecord.read(stored));
              int version = model.versionFor(stored.getInt(detail + 1));
              List<InternalRow> rows = new ArrayList<>();
              for (@Nullable Object[] fields :
                  decoded == null || decoded.rows().isEmpty()
                      ? Collections.singletonList(new Object[0])
                      : decoded.rows()) {
                @Nullable Object[] row = Arrays.copyOf(fields, width + 5);
                row[width] = stored.getInt(0);
                row[width + 1] = stored.getLong(1);
                row[width + 2] = stored.getLong(sequence);
                row[width + 3] = stored.getUTF8String(sequence + 1);
                row[width + 4] =
                    UTF8String.fromString(found(decoded, row, version, reference, erased));

                rows.add(new GenericInternalRow(row));
              }
              return rows.iterator();
            }));
  }

  private static @Nullable String found(
      ReferenceDecoder.@Nullable Decoded decoded,
      @Nullable Object[] row,
      int version,
      ReferenceModel reference,
      @Nullable ErasureLookup erased) {
    if (decoded == null) {
      return Reason.MALFORMED.label();
    }
    // A reject keeps its raw bytes, so even a blanked order may have none.
    if (erased != null && !decoded.rows().isEmpty() && erased.of(row) != ErasedOrders.KEPT) {
      return ERASED;
    }
    if (decoded.filtered()) {
      return FILTERED;
    }
    return ReferenceJoin.joinAll(reference.joins(), row, version, miss -> {})
        ? null
        : Reason.UNMATCHED.label();
  }
}
