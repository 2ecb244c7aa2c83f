package kiosko.audit.check;

import static com.google.common.base.Strings.emptyToNull;
import static kiosko.audit.check.RecomputedRejects.FOUND;
import static kiosko.audit.check.RecomputedRejects.REASON;
import static kiosko.audit.check.RecomputedRejects.SEQUENCE;
import static kiosko.tables.commit.Columns.OFFSET;
import static kiosko.tables.commit.Columns.PARTITION;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.xxhash64;

import java.util.List;
import java.util.Map;
import kiosko.audit.check.AuditInput.SnapshotModel;
import kiosko.schemas.outcome.Counts;
import kiosko.schemas.outcome.Reason;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.spark.row.OrderRows;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.Shared;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;

/** Shows that each rejected record has the right reason, under the snapshot that it names. */
record RejectionCheck(AuditInput input, Shared<SnapshotModel> model) {
  // No user's column has a space in its name.

  private static final String ID_HASH = "id hash";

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
    input.forEachRejectedSpan(
        (model, rows) -> {
          // Split by the stored reason, so that each query decodes only its own rows.
          RejectionCheck check = new RejectionCheck(input, model);
          findings.addAll(check.ofInvalidOrders(rows.where(not(isRepeat))));
          if (!rows.where(isRepeat).isEmpty()) {
            findings.addAll(check.ofRepeats(rows.where(isRepeat)));
          }
        });
    CommittedState state = input.commit.state();
    // While a retry is due, those records count as pending instead.
    if (input.current.version() > 1
        && state.counts().unmatched() > 0
        && state.retry().unmatched() == 0) {
      findings.addAll(
          new RejectionCheck(input, input.withDimensions(input.current.version()))
              .ofParkedOrders());
    }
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
    input.forEachRejectedSpan(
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

  /** The audit must find the same reason. */
  private Findings ofInvalidOrders(Dataset<Row> rejected) {
    Column isRight = col(FOUND).equalTo(col(REASON)).eqNullSafe(true);
    return report(
        recompute(rejected).where(not(isRight)),
        concat(lit("it is "), coalesce(col(FOUND), lit("a valid order"))),
        snapshot().isLegacy());
  }

  /**
   * What earlier dimensions left unmatched must still be unmatched. This check's model must be the
   * latest.
   */
  private Findings ofParkedOrders() {
    int latest = snapshot().version();
    Dataset<Row> parked =
        input
            .auditedRejected
            .where(
                col(Columns.REASON)
                    .equalTo(Reason.UNMATCHED.label())
                    .and(
                        col(Columns.DIMENSIONS_VERSION)
                            .between(snapshot().lastLegacyVersion() + 1, latest - 1)))
            .withColumn(Columns.DIMENSIONS_VERSION, lit(latest));
    return report(
        recompute(parked).where(not(col(FOUND).eqNullSafe(Reason.UNMATCHED.label()))),
        lit("it was not retried when the dimensions changed"),
        false);
  }

  /**
   * A duplicate or a conflict must be a valid order whose id an earlier enriched row has: with the
   * same fields for a duplicate, and with others for a conflict. A conflict may also be of a
   * version from another partition, or of one that {@code where} leaves out.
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
    Pipeline pipeline = snapshot().pipeline();
    Dataset<Row> candidates =
        RecomputedRejects.byRecord(
            input
                .enriched
                .withColumn(
                    Columns.DIMENSIONS_VERSION,
                    Columns.versionOfFields(input.current.isCorrected()))
                .join(hashes, hash.equalTo(col(ID_HASH)), "left_semi"),
            pipeline,
            List.of(Columns.SEQUENCE, Columns.DIMENSIONS_VERSION));

    Column sameFields = lit(true);
    for (Map.Entry<String, Integer> field : snapshot().fieldSince().entrySet()) {
      Column wasAddedLater = in(FIRST, Columns.DIMENSIONS_VERSION).lt(field.getValue());
      sameFields = sameFields.and(wasAddedLater.or(same(field.getKey())));
    }
    Column sameId = id.stream().map(RejectionCheck::same).reduce(Column::and).orElseThrow();

    Column isConflict = in(REPEAT, REASON).equalTo(Reason.CONFLICT.label());
    Column sameVersion =
        pipeline.shape().version().stream()
            .map(RejectionCheck::same)
            .reduce(lit(true), Column::and);
    Column fitsReason =
        pipeline.shape().byOffset()
            ? isConflict.and(not(same(PARTITION)))
            : sameFields.notEqual(isConflict);
    Column isLeftOut =
        pipeline.hasVersions()
            ? isConflict
                .and(in(REPEAT, FOUND).equalTo(RecomputedRejects.FILTERED))
                .and(not(in(FIRST, Pipeline.DELETED)))
            : lit(false);
    Column isOriginal =
        sameId
            .and(mayBeEarlier())
            .and(in(REPEAT, FOUND).isNull().and(sameVersion).and(fitsReason).or(isLeftOut));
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

  private Dataset<Row> recompute(Dataset<Row> rejected) {
    return RecomputedRejects.of(input.spark, rejected, model);
  }

  /** A legacy reject's bytes are compared with the topic, so only old rules explain its reason. */
  private Findings report(Dataset<Row> offenders, Column why, boolean isLegacy) {
    Kind kind = isLegacy ? Kind.LEGACY_REJECT : Kind.WRONG;
    Column id = OrderRows.idText(snapshot().pipeline().id());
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
