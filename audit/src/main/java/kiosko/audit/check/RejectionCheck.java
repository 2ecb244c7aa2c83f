package kiosko.audit.check;

import static com.google.common.base.Strings.emptyToNull;
import static kiosko.tables.commit.Columns.OFFSET;
import static kiosko.tables.commit.Columns.PARTITION;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.when;
import static org.apache.spark.sql.functions.xxhash64;

import com.google.common.collect.Iterators;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import kiosko.audit.check.AuditInput.SnapshotModel;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.simulator.reference.ReferenceDecoder;
import kiosko.simulator.reference.ReferenceJoin;
import kiosko.simulator.reference.ReferenceModel;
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
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Shows that each rejected record has the right reason, under the snapshot that it names. */
record RejectionCheck(AuditInput input, Broadcast<SnapshotModel> model) {
  // No user's column has a space in its name.
  private static final String REASON = "given reason";
  private static final String SEQUENCE = "given sequence";
  private static final String ID_HASH = "id hash";

  /** Malformed or unmatched, as the audit finds the record; null for a valid order. */
  private static final String FOUND = "found reason";

  // The sides of the join of repeats to enriched rows.
  private static final String REPEAT = "repeat";
  private static final String FIRST = "first";
  private static final long MAX_BROADCAST = 2_000_000;

  static Findings run(AuditInput input) {
    Findings findings = new Findings();
    Column isRepeat =
        col(Columns.REASON)
            .isin(Reason.DUPLICATE.label(), Reason.CONFLICT.label())
            .eqNullSafe(true);
    input.forEachRejectedVersion(
        (model, rows) -> {
          // Split by the stored reason, so that each query decodes only its own rows.
          RejectionCheck check = new RejectionCheck(input, model);
          findings.addAll(check.ofInvalidOrders(rows.where(not(isRepeat))));
          if (!rows.where(isRepeat).isEmpty()) {
            findings.addAll(check.ofRepeats(rows.where(isRepeat)));
          }
        });
    return findings;
  }

  /** A resent order is read by today's rules, and so may conflict with its own legacy row. */
  static Findings conflictsWithLegacyRows(AuditInput input, Findings soFar) {
    Findings findings = new Findings();
    if (soFar.count(Kind.LEGACY_ROW) == 0 || input.commit.state().counts().conflict() == 0) {
      return findings;
    }
    List<String> id = input.current.pipeline().id();
    Dataset<Row> legacyIds =
        soFar.rowsOf(Kind.LEGACY_ROW, input.enriched, input.context).select(SparkTypes.columns(id));
    Column isConflict = col(Columns.REASON).equalTo(Reason.CONFLICT.label());
    Column why = lit("with a row that today's rules read differently");
    input.forEachRejectedVersion(
        (model, rows) -> {
          RejectionCheck check = new RejectionCheck(input, model);
          if (!check.snapshot().isLegacy()) {
            Dataset<Row> conflicts = check.recompute(rows.where(isConflict));
            Dataset<Row> excused =
                conflicts.join(legacyIds, id.toArray(String[]::new), "left_semi");
            findings.addAll(check.report(excused, why, true));
          }
        });
    return findings;
  }

  static Counts legacyByReason(AuditInput input, Findings findings) {
    if (findings.count(Kind.LEGACY_REJECT) == 0) {
      return Counts.ZERO;
    }
    Dataset<Row> legacy = findings.rowsOf(Kind.LEGACY_REJECT, input.rejected, input.context);
    Map<String, Long> rows =
        legacy.select(Columns.REASON).as(Encoders.STRING()).javaRDD().countByValue();
    return Counts.of(0, reason -> rows.getOrDefault(reason.label(), 0L));
  }

  private DimensionSnapshot snapshot() {
    return model.value().snapshot();
  }

  /** The audit must find the same reason. A change of dimensions retries every unmatched record. */
  private Findings ofInvalidOrders(Dataset<Row> rejected) {
    Column isRight = col(FOUND).equalTo(col(REASON)).eqNullSafe(true);
    Column isOld = lit(snapshot().version() < input.current.version());
    Column isStale = isOld.and(col(REASON).equalTo(Reason.UNMATCHED.label()));
    Column why =
        when(isRight, "it was not retried when the dimensions changed")
            .otherwise(concat(lit("it is "), coalesce(col(FOUND), lit("a valid order"))));
    return report(recompute(rejected).where(not(isRight).or(isStale)), why, snapshot().isLegacy());
  }

  /**
   * A duplicate or a conflict must be a valid order whose id an earlier enriched row has: with the
   * same fields for a duplicate, and with others for a conflict.
   */
  private Findings ofRepeats(Dataset<Row> rejected) {
    List<String> id = snapshot().pipeline().id();
    Dataset<Row> repeats = recompute(rejected);
    Column hash = xxhash64(SparkTypes.columns(id));
    Dataset<Row> hashes = repeats.select(hash.as(ID_HASH));
    Counts counts = input.commit.state().counts();
    if (counts.duplicate() + counts.conflict() <= MAX_BROADCAST) {
      hashes = broadcast(hashes);
    }
    Dataset<Row> candidates = input.enriched.join(hashes, hash.equalTo(col(ID_HASH)), "left_semi");

    Column sameFields = lit(true);
    for (Map.Entry<String, Integer> field : snapshot().fieldSince().entrySet()) {
      Column wasAddedLater = in(FIRST, Columns.DIMENSIONS_VERSION).lt(field.getValue());
      sameFields = sameFields.and(wasAddedLater.or(same(field.getKey())));
    }
    Column sameId = id.stream().map(RejectionCheck::same).reduce(Column::and).orElseThrow();

    Column fitsReason = sameFields.equalTo(in(REPEAT, REASON).equalTo(Reason.DUPLICATE.label()));
    Column isOriginal = sameId.and(mayBeEarlier()).and(fitsReason).and(in(REPEAT, FOUND).isNull());
    return report(
        repeats.as(REPEAT).join(candidates.as(FIRST).hint("merge"), isOriginal, "left_anti"),
        coalesce(
            concat(lit("it is "), col(FOUND)), lit("no earlier enriched order bears that out")),
        snapshot().isLegacy());
  }

  private static Column in(String side, String name) {
    return col(side + ".`" + name + "`");
  }

  private static Column same(String name) {
    return in(FIRST, name).eqNullSafe(in(REPEAT, name));
  }

  /** Within a commit, only the records of one partition have an order. */
  private static Column mayBeEarlier() {
    Column commit = in(FIRST, Columns.SEQUENCE);
    Column inOrder = not(same(PARTITION)).or(in(FIRST, OFFSET).lt(in(REPEAT, OFFSET)));
    return commit.lt(in(REPEAT, SEQUENCE)).or(commit.equalTo(in(REPEAT, SEQUENCE)).and(inOrder));
  }

  /** Each record decoded, joined and derived again, with the reason {@link #FOUND} for it. */
  private Dataset<Row> recompute(Dataset<Row> rejected) {
    StructType columns =
        SparkTypes.struct(snapshot().loaded().joinedColumns())
            .asNullable()
            .add(PARTITION, DataTypes.IntegerType)
            .add(OFFSET, DataTypes.LongType)
            .add(SEQUENCE, DataTypes.LongType)
            .add(REASON, DataTypes.StringType)
            .add(FOUND, DataTypes.StringType);
    Dataset<Row> stored =
        rejected.select(
            PARTITION, OFFSET, Columns.SEQUENCE, Columns.REASON, Columns.DETAIL, Columns.VALUE);
    // The tasks must not capture this object.
    Broadcast<SnapshotModel> shared = model;
    JavaRDD<InternalRow> rows =
        InternalRows.of(stored).mapPartitions(part -> joined(part, shared.value().reference()));
    Column underivable = when(col(DerivedColumns.FAILED).isNotNull(), Reason.MALFORMED.label());
    return DerivedColumns.add(
            InternalRows.toDataset(input.spark, rows, columns),
            snapshot().pipeline().derived(),
            snapshot().derived())
        .withColumn(FOUND, coalesce(col(FOUND), underivable));
  }

  private static Iterator<InternalRow> joined(Iterator<UnsafeRow> rows, ReferenceModel reference) {
    ReferenceDecoder decoder = reference.newDecoder();
    int width = reference.loaded().joinedColumns().size();
    boolean hasRegistry = reference.loaded().pipeline().registry() != null;
    return Iterators.transform(
        rows,
        row -> {
          // The registry may have gained the schema since, so its answer then cannot be checked.
          boolean hadNoSchema =
              hasRegistry && !row.isNullAt(4) && row.getString(4).startsWith(SchemaRegistry.ANSWER);
          @Nullable Object[] order = hadNoSchema ? null : decoder.decode(row.getBinary(5));
          @Nullable Object[] values =
              Arrays.copyOf(order == null ? new Object[0] : order, width + 5);
          values[width] = row.getInt(0);
          values[width + 1] = row.getLong(1);
          values[width + 2] = row.getLong(2);
          values[width + 3] = row.getUTF8String(3);
          if (order == null || !ReferenceJoin.joinAll(reference.joins(), values, miss -> {})) {
            Reason found = order == null ? Reason.MALFORMED : Reason.UNMATCHED;
            values[width + 4] = UTF8String.fromString(found.label());
          }
          return new GenericInternalRow(values);
        });
  }

  /** A legacy reject's bytes are compared with the topic, so only old rules explain its reason. */
  private Findings report(Dataset<Row> offenders, Column why, boolean isLegacy) {
    Kind kind = isLegacy ? Kind.LEGACY_REJECT : Kind.WRONG;
    Column id = IdCheck.idText(snapshot().pipeline().id());
    Column problem =
        concat(lit("is rejected as "), coalesce(col(REASON), lit("nothing")), lit(", but "), why);
    return Findings.in(
        offenders.select(col(PARTITION), col(OFFSET), id, problem),
        row -> {
          String order = emptyToNull(row.getString(2));
          return new Finding(kind, row.getInt(0), row.getLong(1), order, row.getString(3));
        });
  }
}
