package kiosko.audit.reconcile;

import static java.util.Objects.requireNonNull;
import static kiosko.core.text.Text.format;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.simulator.reference.CorrectedRules;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.spark.expression.DerivedColumns;
import kiosko.spark.row.Catalyst;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Hashes each enriched row's fields, to be compared with the topic, and computes the rest of the
 * row again from those fields.
 */
final class EnrichedScan implements Serializable {
  private final Broadcast<ReferenceModel> rules;
  private final AuditScope scope;
  private final long lastSequence;

  private EnrichedScan(Broadcast<ReferenceModel> rules, AuditScope scope, long lastSequence) {
    this.rules = rules;
    this.scope = scope;
    this.lastSequence = lastSequence;
  }

  /** {@code rows} are those that name the snapshot of {@code rules}. */
  static JavaRDD<BlockChecksums> of(
      Dataset<Row> rows, Broadcast<ReferenceModel> rules, AuditScope scope, long lastSequence) {
    DimensionSnapshot snapshot = rules.value().snapshot();
    List<Column> columns =
        new ArrayList<>(
            List.of(SparkTypes.columns(Field.names(snapshot.loaded().joinedColumns()))));
    columns.addAll(List.of(SparkTypes.columns(LoadedPipeline.RESERVED)));
    columns.addAll(firstDifferingDerivedColumns(snapshot, rows));
    // Rows from before the column was added lack it too.
    String revenue = snapshot.pipeline().report().revenue();
    columns.add(
        List.of(rows.columns()).contains(revenue)
            ? SparkTypes.column(revenue).isNull()
            : lit(false));
    EnrichedScan scan = new EnrichedScan(rules, scope, lastSequence);
    return Catalyst.internalRows(rows.select(columns.toArray(Column[]::new)))
        .mapPartitions(part -> List.of(scan.tally(part)).iterator());
  }

  /**
   * The first that is wrong, and the first that is {@code legacy}: what Spark gives with no guard,
   * as an earlier release stored it. Each is computed from the stored columns before it, which have
   * their own checks.
   */
  private static List<Column> firstDifferingDerivedColumns(
      DimensionSnapshot snapshot, Dataset<Row> rows) {
    Column wrong = lit(null).cast(DataTypes.StringType);
    Column legacy = wrong;
    List<DerivedColumn> derived = snapshot.pipeline().derived();
    for (int i = 0; i < derived.size(); i++) {
      DerivedColumn column = derived.get(i);
      Field type = snapshot.derived().get(i);
      Column stored = struct(SparkTypes.column(column.name()).as("value"));
      Column differs = functions.not(DerivedColumns.attempt(rows, column, type).eqNullSafe(stored));
      if (snapshot.isLegacy()) {
        Column unguarded =
            DerivedColumns.attempt(
                    functions.expr(column.expression()).cast(SparkTypes.of(type.type())))
                .eqNullSafe(stored);
        legacy = coalesce(legacy, when(differs.and(unguarded), column.name()));
        differs = differs.and(functions.not(unguarded));
      }
      wrong = coalesce(wrong, when(differs, column.name()));
    }
    List<String> known = List.of(Columns.enriched(snapshot).fieldNames());
    for (String addedLater :
        Stream.of(rows.columns()).filter(name -> !known.contains(name)).toList()) {
      wrong = coalesce(wrong, when(SparkTypes.column(addedLater).isNotNull(), addedLater));
    }
    return List.of(wrong, legacy);
  }

  private BlockChecksums tally(Iterator<UnsafeRow> rows) {
    DimensionSnapshot snapshot = rules.value().snapshot();
    List<ReferenceJoin> lookups = rules.value().lookups();
    Field[] columns = snapshot.loaded().joinedColumns().toArray(Field[]::new);
    int fields = snapshot.pipeline().fields().size();
    int width = columns.length;
    int derived = width + LoadedPipeline.RESERVED.size();
    @Nullable Object[] expected = new Object[width];
    CorrectedRules corrected = rules.value().newCorrectedRules().orElse(null);
    BlockChecksums tally = new BlockChecksums();
    Consumer<String> countLacking = tally::countLacking;
    String noRevenue = "no " + snapshot.pipeline().report().revenue();
    while (rows.hasNext()) {
      UnsafeRow row = rows.next();
      int partition = row.getInt(width);
      long offset = row.getLong(width + 1);
      if (!scope.includes(partition, offset)) {
        continue;
      }
      for (int i = 0; i < fields; i++) {
        expected[i] = SparkTypes.get(row, i, columns[i].type());
      }
      tally.countEnriched();
      if (row.getBoolean(derived + 2)) {
        tally.countLacking(noRevenue);
      }
      tally.addRow(
          partition,
          offset,
          snapshot.version(),
          RowHash.ofOrder(offset, expected, fields),
          corrected != null && scope.isSecondLook()
              ? RowHash.ofLegacy(offset, expected, corrected)
              : null,
          scope);
      String joinProblem =
          ReferenceJoin.joinAll(lookups, expected, countLacking)
              ? joinProblem(row, expected, columns, fields)
              : "is enriched, but matches no dimension row";
      boolean isLegacyJoin =
          joinProblem != null && corrected != null && CorrectedRules.hasUnicodePadding(expected);
      String legacy =
          isLegacyJoin ? joinProblem : derivedProblem(row, derived + 1, "today's rules do");
      String problem =
          joinProblem == null || isLegacyJoin
              ? derivedProblem(row, derived, "its other columns do")
              : joinProblem;
      if (problem == null
          && (row.isNullAt(width)
              || row.isNullAt(width + 1)
              || row.getInt(width + 2) != snapshot.version()
              || row.getLong(width + 3) < 1
              || row.getLong(width + 3) > lastSequence)) {
        problem = "names a position, snapshot or commit that does not exist";
      }
      if (problem != null || legacy != null) {
        tally
            .findings()
            .add(
                new Finding(
                    problem != null ? Kind.WRONG : Kind.LEGACY_ROW,
                    partition,
                    offset,
                    rules.value().idOf(expected),
                    problem != null ? problem : requireNonNull(legacy)));
      }
    }
    return tally.compressed();
  }

  private static @Nullable String joinProblem(
      UnsafeRow row, @Nullable Object[] expected, Field[] columns, int fields) {
    for (int i = fields; i < columns.length; i++) {
      ValueType type = columns[i].type();
      if (!Objects.equals(expected[i], SparkTypes.get(row, i, type))) {
        return format(
            "has %s %s, not %s",
            columns[i].name(),
            SparkTypes.text(row, i, type),
            SparkTypes.text(new GenericInternalRow(expected), i, type));
      }
    }
    return null;
  }

  private static @Nullable String derivedProblem(UnsafeRow row, int ordinal, String source) {
    return row.isNullAt(ordinal)
        ? null
        : "has a " + row.getString(ordinal) + " that " + source + " not give";
  }
}
