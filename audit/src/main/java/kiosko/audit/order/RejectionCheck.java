package kiosko.audit.order;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;
import static org.apache.spark.sql.functions.xxhash64;

import com.google.common.collect.Iterators;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.audit.finding.Findings;
import kiosko.audit.input.AuditInput;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.simulator.reference.ReferenceDecoder;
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
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.broadcast.Broadcast;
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

/** Shows that each rejected record deserves its reason, under the snapshot that it names. */
public final class RejectionCheck {
  private static final String REASON = "given reason";
  private static final String SEQUENCE = "given sequence";
  private static final String OWN_VERDICT = "own verdict";
  private static final String REPEAT = "a valid order";
  private static final long MAX_BROADCAST = 2_000_000;

  private RejectionCheck() {}

  public static Findings run(AuditInput input) {
    Findings findings = new Findings();
    input.forEachRejectedVersion(
        (rules, rows) -> {
          DimensionSnapshot snapshot = rules.value().snapshot();
          Dataset<Row> judged = judge(input.spark(), rows, rules);
          Column claimsRepeat = col(REASON).isin(Reason.DUPLICATE.label(), Reason.CONFLICT.label());
          Column deserved =
              functions
                  .when(col(OWN_VERDICT).equalTo(REPEAT), claimsRepeat)
                  .otherwise(col(OWN_VERDICT).equalTo(col(REASON)));
          findings.addAll(
              report(
                  judged.where(functions.not(deserved.eqNullSafe(true))),
                  snapshot,
                  concat(lit("it is "), col(OWN_VERDICT))));

          if (snapshot.version() < input.current().version()) {
            Column neverRetried = col(REASON).equalTo(Reason.UNMATCHED.label());
            findings.addAll(
                report(
                    judged.where(neverRetried),
                    snapshot,
                    lit("it was not taken again when the dimensions changed")));
          }

          Counts counts = input.record().state().counts();
          Dataset<Row> repeats = judged.where(claimsRepeat.and(col(OWN_VERDICT).equalTo(REPEAT)));
          if (!repeats.isEmpty()) {
            Dataset<Row> alone =
                withoutTwin(
                    repeats,
                    input,
                    snapshot,
                    counts.duplicate() + counts.conflict() <= MAX_BROADCAST);
            findings.addAll(
                report(alone, snapshot, lit("no earlier enriched order bears that out")));
          }
        });
    return findings;
  }

  /**
   * An order that is sent again is read by today's rules, and so conflicts with its own row if that
   * is among the {@code legacy} rows.
   */
  public static Findings conflictsWithLegacyRows(AuditInput input, Findings legacy) {
    Findings findings = new Findings();
    if (legacy.count(Kind.LEGACY_ROW) == 0 || input.record().state().counts().conflict() == 0) {
      return findings;
    }
    Broadcast<Findings> found = input.context().broadcast(legacy);
    FilterFunction<Row> isLegacy =
        row ->
            found
                .value()
                .contains(Kind.LEGACY_ROW, row.getAs(Columns.PARTITION), row.getAs(Columns.OFFSET));
    List<String> id = input.current().pipeline().id();
    Dataset<Row> twins = input.enriched().filter(isLegacy).select(SparkTypes.columns(id));
    input.forEachRejectedVersion(
        (rules, rows) -> {
          DimensionSnapshot snapshot = rules.value().snapshot();
          if (!snapshot.isLegacy()) {
            Dataset<Row> conflicts =
                judge(
                    input.spark(),
                    rows.where(col(Columns.REASON).equalTo(Reason.CONFLICT.label())),
                    rules);
            findings.addAll(
                report(
                    conflicts.join(twins, id.toArray(String[]::new), "left_semi"),
                    snapshot,
                    Kind.LEGACY_REJECT,
                    lit("with a row that today's rules read otherwise")));
          }
        });
    return findings;
  }

  /** Each record decoded, joined and derived again, with what the audit makes of it. */
  private static Dataset<Row> judge(
      SparkSession spark, Dataset<Row> rejected, Broadcast<ReferenceModel> rules) {
    DimensionSnapshot snapshot = rules.value().snapshot();
    StructType columns =
        SparkTypes.struct(snapshot.loaded().joinedColumns())
            .asNullable()
            .add(Columns.PARTITION, DataTypes.IntegerType)
            .add(Columns.OFFSET, DataTypes.LongType)
            .add(SEQUENCE, DataTypes.LongType)
            .add(REASON, DataTypes.StringType)
            .add(OWN_VERDICT, DataTypes.StringType);
    int width = snapshot.loaded().joinedColumns().size();
    JavaRDD<InternalRow> rows =
        Catalyst.internalRows(
                rejected.select(
                    Columns.PARTITION,
                    Columns.OFFSET,
                    Columns.SEQUENCE,
                    Columns.REASON,
                    Columns.DETAIL,
                    Columns.VALUE))
            .mapPartitions(
                part -> {
                  ReferenceDecoder decoder = rules.value().newDecoder();
                  return Iterators.transform(
                      part, row -> judge(row, decoder, rules.value(), width));
                });
    Column underivable =
        col(OWN_VERDICT).equalTo(REPEAT).and(col(DerivedColumns.FAILED).isNotNull());
    return DerivedColumns.add(
            Catalyst.fromInternalRows(spark, rows, columns),
            snapshot.pipeline().derived(),
            snapshot.derived())
        .withColumn(
            OWN_VERDICT, when(underivable, Reason.MALFORMED.label()).otherwise(col(OWN_VERDICT)));
  }

  private static InternalRow judge(
      UnsafeRow row, ReferenceDecoder decoder, ReferenceModel rules, int width) {
    // The registry may have learnt the schema since; that it had not then cannot be checked.
    boolean unknownThen =
        rules.snapshot().pipeline().registry() != null
            && !row.isNullAt(4)
            && row.getString(4).startsWith(SchemaRegistry.ANSWER);
    @Nullable Object[] order = unknownThen ? null : decoder.decode(row.getBinary(5));
    @Nullable Object[] values = Arrays.copyOf(order == null ? new Object[0] : order, width + 5);
    String verdict =
        order == null
            ? Reason.MALFORMED.label()
            : ReferenceJoin.joinAll(rules.lookups(), values) ? REPEAT : Reason.UNMATCHED.label();
    values[width] = row.getInt(0);
    values[width + 1] = row.getLong(1);
    values[width + 2] = row.getLong(2);
    values[width + 3] = row.getUTF8String(3);
    values[width + 4] = UTF8String.fromString(verdict);
    return new GenericInternalRow(values);
  }

  /**
   * A twin has the same id and was committed first. A duplicate's has the same fields; a conflict's
   * has not.
   */
  private static Dataset<Row> withoutTwin(
      Dataset<Row> repeats, AuditInput input, DimensionSnapshot snapshot, boolean few) {
    List<String> id = snapshot.pipeline().id();
    Dataset<Row> hashes = repeats.select(xxhash64(SparkTypes.columns(id)).as("id hash"));
    Dataset<Row> twins =
        input
            .enriched()
            .join(
                few ? broadcast(hashes) : hashes,
                xxhash64(SparkTypes.columns(id)).equalTo(col("id hash")),
                "left_semi")
            .as("twin");
    Function<String, Column> twin = name -> col("twin.`" + name + "`");
    Function<String, Column> own = name -> col("own.`" + name + "`");
    Column sameId =
        id.stream()
            .map(name -> twin.apply(name).eqNullSafe(own.apply(name)))
            .reduce(Column::and)
            .orElseThrow();
    Column sameFields =
        snapshot.fieldSince().entrySet().stream()
            .map(
                field ->
                    twin.apply(Columns.DIMENSIONS_VERSION)
                        .lt(field.getValue())
                        .or(twin.apply(field.getKey()).eqNullSafe(own.apply(field.getKey()))))
            .reduce(Column::and)
            .orElseThrow();
    Function<List<Column>, Column> place =
        parts ->
            struct(
                parts.get(0).as("sequence"),
                parts.get(1).as("partition"),
                parts.get(2).as("offset"));
    Column earlier =
        place
            .apply(
                Stream.of(Columns.SEQUENCE, Columns.PARTITION, Columns.OFFSET).map(twin).toList())
            .lt(
                place.apply(
                    Stream.of(SEQUENCE, Columns.PARTITION, Columns.OFFSET).map(own).toList()));
    Column bearsOut = sameFields.equalTo(own.apply(REASON).equalTo(Reason.DUPLICATE.label()));
    return repeats
        .as("own")
        .join(twins.hint("merge"), sameId.and(earlier).and(bearsOut), "left_anti");
  }

  private static Findings report(Dataset<Row> offenders, DimensionSnapshot snapshot, Column why) {
    // Its bytes are compared with the topic anyway, and only the rules can have made its reason.
    return report(offenders, snapshot, snapshot.isLegacy() ? Kind.LEGACY_REJECT : Kind.WRONG, why);
  }

  private static Findings report(
      Dataset<Row> offenders, DimensionSnapshot snapshot, Kind kind, Column why) {
    Column problem =
        concat(lit("is rejected as "), coalesce(col(REASON), lit("nothing")), lit(", but "), why);
    return Findings.in(
        offenders.select(
            col(Columns.PARTITION), col(Columns.OFFSET), IdCheck.idText(snapshot), problem),
        row ->
            new Finding(
                kind,
                row.getInt(0),
                row.getLong(1),
                row.getString(2).isEmpty() ? null : row.getString(2),
                row.getString(3)));
  }
}
