package kiosko.audit.check;

import static java.util.Objects.requireNonNullElse;
import static kiosko.core.text.Text.format;
import static kiosko.spark.row.SparkTypes.column;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import kiosko.audit.check.AuditInput.SnapshotModel;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline.DerivedColumn;
import kiosko.schemas.value.Field;
import kiosko.schemas.value.ValueType;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.spark.expression.DerivedColumns;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.SparkTypes;
import kiosko.tables.commit.Columns;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Hashes each enriched row's fields, to be compared with the topic, and computes the rest of the
 * row again from those fields.
 */
final class EnrichedScan {
  // What a scanned row holds after its joined columns.
  private static final int PARTITION = 0;
  private static final int OFFSET = 1;
  private static final int VERSION = 2;
  private static final int SEQUENCE = 3;
  private static final int WRONG_DERIVED = 4;
  private static final int LEGACY_DERIVED = 5;
  private static final int NO_REVENUE = 6;

  private final SnapshotModel model;
  private final AuditScope scope;
  private final long lastSequence;
  private final List<ReferenceJoin> joins;
  private final @Nullable CorrectedRules corrected;
  private final Field[] columns;
  private final int fields;
  private final @Nullable Object[] expected;
  private final BlockChecksums checksums = new BlockChecksums();
  private final Consumer<String> countLacking = checksums::countLacking;

  private EnrichedScan(SnapshotModel model, AuditScope scope, long lastSequence) {
    this.model = model;
    this.scope = scope;
    this.lastSequence = lastSequence;
    this.joins = model.reference().joins();
    this.corrected = CorrectedRules.of(model);
    this.columns = model.snapshot().loaded().joinedColumns().toArray(Field[]::new);
    this.fields = model.snapshot().pipeline().fields().size();
    this.expected = new Object[columns.length];
  }

  /** {@code rows} are those that name the model's snapshot. */
  static JavaRDD<BlockChecksums> of(
      Dataset<Row> rows, Broadcast<SnapshotModel> model, AuditScope scope, long lastSequence) {
    DimensionSnapshot snapshot = model.value().snapshot();
    List<Column> columns = new ArrayList<>();
    snapshot.loaded().joinedColumns().forEach(field -> columns.add(column(field.name())));
    LoadedPipeline.RESERVED.forEach(name -> columns.add(column(name)));
    columns.addAll(firstDifferingDerivedColumns(snapshot, rows));
    // Rows from before the revenue column was added count as lacking it.
    String revenue = snapshot.pipeline().report().revenue();
    columns.add(List.of(rows.columns()).contains(revenue) ? column(revenue).isNull() : lit(false));
    return InternalRows.of(rows.select(columns.toArray(Column[]::new)))
        .mapPartitions(part -> new EnrichedScan(model.value(), scope, lastSequence).scan(part));
  }

  /**
   * The names of the first derived column that is wrong, and of the first that is {@code legacy}:
   * it has Spark's result with no check for lost digits, as an earlier release stored it. Each is
   * computed from the stored columns before it, which have their own checks.
   */
  private static List<Column> firstDifferingDerivedColumns(
      DimensionSnapshot snapshot, Dataset<Row> rows) {
    Column wrong = lit(null).cast(DataTypes.StringType);
    Column legacy = wrong;
    List<DerivedColumn> derived = snapshot.pipeline().derived();
    for (int i = 0; i < derived.size(); i++) {
      DerivedColumn spec = derived.get(i);
      Field type = snapshot.derived().get(i);
      Column stored = struct(column(spec.name()).as("value"));
      Column differs = not(DerivedColumns.attempt(rows, spec, type).eqNullSafe(stored));
      if (snapshot.isLegacy()) {
        Column plain = expr(spec.expression()).cast(SparkTypes.of(type.type()));
        Column unguarded = DerivedColumns.attempt(plain).eqNullSafe(stored);
        legacy = coalesce(legacy, when(differs.and(unguarded), spec.name()));
        differs = differs.and(not(unguarded));
      }
      wrong = coalesce(wrong, when(differs, spec.name()));
    }
    List<String> known = List.of(Columns.enriched(snapshot).fieldNames());
    for (String name : rows.columns()) {
      // A column that a later snapshot added must be null.
      if (!known.contains(name)) {
        wrong = coalesce(wrong, when(column(name).isNotNull(), name));
      }
    }
    return List.of(wrong, legacy);
  }

  private Iterator<BlockChecksums> scan(Iterator<UnsafeRow> rows) {
    int version = model.snapshot().version();
    String noRevenue = "no " + model.snapshot().pipeline().report().revenue();
    while (rows.hasNext()) {
      UnsafeRow row = rows.next();
      int partition = row.getInt(columns.length + PARTITION);
      long offset = row.getLong(columns.length + OFFSET);
      if (!scope.includes(partition, offset)) {
        continue;
      }
      for (int i = 0; i < fields; i++) {
        expected[i] = SparkTypes.get(row, i, columns[i].type());
      }
      checksums.enriched++;
      if (row.getBoolean(columns.length + NO_REVENUE)) {
        checksums.countLacking(noRevenue);
      }
      long hash = RowHash.ofOrder(offset, expected, fields);
      Block.Legacy legacy =
          corrected != null && scope.isSecondPass() ? corrected.legacyOf(offset, expected) : null;
      checksums.addRow(partition, offset, version, hash, legacy, scope);
      recompute(row, partition, offset);
    }
    return List.of(checksums.compressed()).iterator();
  }

  private void recompute(UnsafeRow row, int partition, long offset) {
    String problem = joinProblem(row);
    String legacy = derivedProblem(row, columns.length + LEGACY_DERIVED, "today's rules do");
    if (problem != null && corrected != null && CorrectedRules.hasUnicodePadding(expected)) {
      legacy = problem;
      problem = null;
    }
    if (problem == null) {
      problem = derivedProblem(row, columns.length + WRONG_DERIVED, "its other columns do");
    }
    if (problem == null && !hasValidOrigin(row)) {
      problem = "names a position, snapshot or commit that does not exist";
    }
    if (problem != null || legacy != null) {
      Kind kind = problem != null ? Kind.WRONG : Kind.LEGACY_ROW;
      Finding finding = new Finding(kind, partition, offset, requireNonNullElse(problem, legacy));
      checksums.findings.add(finding.about(model.reference().idOf(expected)));
    }
  }

  private @Nullable String joinProblem(UnsafeRow row) {
    if (!ReferenceJoin.joinAll(joins, expected, countLacking)) {
      return "is enriched, but matches no dimension row";
    }
    for (int i = fields; i < columns.length; i++) {
      ValueType type = columns[i].type();
      if (!Objects.equals(expected[i], SparkTypes.get(row, i, type))) {
        String right = SparkTypes.text(expected[i], type);
        return format("has %s %s, not %s", columns[i].name(), SparkTypes.text(row, i, type), right);
      }
    }
    return null;
  }

  private boolean hasValidOrigin(UnsafeRow row) {
    long sequence = row.getLong(columns.length + SEQUENCE);
    return !row.isNullAt(columns.length + PARTITION)
        && !row.isNullAt(columns.length + OFFSET)
        && row.getInt(columns.length + VERSION) == model.snapshot().version()
        && sequence >= 1
        && sequence <= lastSequence;
  }

  private static @Nullable String derivedProblem(UnsafeRow row, int ordinal, String source) {
    return row.isNullAt(ordinal)
        ? null
        : "has a " + row.getString(ordinal) + " that " + source + " not give";
  }
}
