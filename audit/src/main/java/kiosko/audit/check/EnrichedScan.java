package kiosko.audit.check;

import static kiosko.spark.row.SparkTypes.column;

import com.google.common.collect.Iterators;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import kiosko.audit.check.AuditInput.SnapshotModel;
import kiosko.inputs.dimension.LoadedPipeline;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.schemas.value.Field;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Finding.Kind;
import kiosko.spark.column.ColumnBatch;
import kiosko.spark.column.ColumnarScans;
import kiosko.spark.column.ValueHashes;
import kiosko.spark.row.SparkTypes;
import kiosko.spark.session.Shared;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.ErasureLookup;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Hashes each enriched row's fields, to be compared with the topic, and checks its joins and its
 * origin. It works a column at a time.
 */
final class EnrichedScan {
  /** What every task needs. {@code stored} names the table's columns. */
  private record Plan(
      Shared<SnapshotModel> model,
      AuditScope scope,
      long lastSequence,
      DimensionSnapshot latest,
      List<String> stored)
      implements Serializable {}

  private final SnapshotModel model;
  private final AuditScope scope;
  private final long lastSequence;
  private final int lastVersion;
  private final @Nullable CorrectedRules corrected;
  private final Field[] columns;
  private final int[] ordinals;
  private final int[] fields;
  // The partition, the offset, the version and the sequence.
  private final int[] origin;
  private final int revenue;
  private final String noRevenue;
  private final boolean isRevenueOfItem;
  private final int itemIndex;
  private final int deleted;
  private final JoinCheck[] joins;
  // The restated sequence and the first version; empty unless the table has them.
  private final int[] restatement;
  // The fields that the pipeline has gained since this model's.
  private final int[] laterFields;
  private final @Nullable ErasureLookup erased;
  private final int[] id;
  private final BlockChecksums checksums = new BlockChecksums();
  private Tally tally = new Tally();
  private final Consumer<String> countLacking = this::countLacking;

  private EnrichedScan(Plan plan) {
    this.model = plan.model.value();
    this.scope = plan.scope;
    this.lastSequence = plan.lastSequence;
    this.lastVersion = plan.latest.version();
    this.corrected = CorrectedRules.of(model);
    Pipeline pipeline = model.snapshot().pipeline();
    this.columns = model.snapshot().loaded().joinedColumns().toArray(Field[]::new);
    this.ordinals = Stream.of(columns).map(Field::name).mapToInt(plan.stored::indexOf).toArray();
    this.fields = IntStream.range(0, pipeline.fields().size()).toArray();
    this.origin = LoadedPipeline.RESERVED.stream().mapToInt(plan.stored::indexOf).toArray();
    // Rows from before the revenue column was added count as lacking it.
    String revenueName = plan.latest.pipeline().report().revenue();
    this.revenue = plan.stored.indexOf(revenueName);
    this.isRevenueOfItem = plan.latest.itemColumns().contains(revenueName);
    this.itemIndex = pipeline.hasItems() ? plan.stored.indexOf(Pipeline.ITEM_INDEX) : -1;
    this.deleted = pipeline.hasVersions() ? plan.stored.indexOf(Pipeline.DELETED) : -1;
    this.noRevenue = "no " + revenueName;
    this.joins =
        model.reference().joins().stream()
            .map(join -> new JoinCheck(join, columns, ordinals))
            .toArray(JoinCheck[]::new);
    this.restatement =
        plan.latest.isCorrected()
            ? Field.names(DimensionSnapshot.RESTATEMENT).stream()
                .mapToInt(plan.stored::indexOf)
                .toArray()
            : new int[0];
    this.laterFields =
        Field.names(plan.latest.pipeline().fields()).stream()
            .filter(name -> pipeline.ordinalOf(name) < 0)
            .mapToInt(plan.stored::indexOf)
            .toArray();
    this.erased = model.erasures().isEmpty() ? null : model.erasures().newLookup();
    this.id = erased == null ? new int[0] : erased.ordinalsIn(plan.stored);
  }

  /** {@code rows} are those that name one of the model's snapshots. */
  static JavaRDD<BlockChecksums> of(
      Dataset<Row> rows, Shared<SnapshotModel> model, AuditScope scope, AuditInput input) {
    Plan plan =
        new Plan(model, scope, input.commit.sequence(), input.current, List.of(rows.columns()));
    return ColumnarScans.of(rows)
        .mapPartitions(
            batches ->
                Iterators.transform(
                    scope.inParts(batches, ColumnBatch.MAX_ROWS),
                    part -> {
                      EnrichedScan scan = new EnrichedScan(plan);
                      part.forEachRemaining(scan::add);
                      return scan.checksums.compressed();
                    }));
  }

  private void add(ColumnarBatch batch) {
    int rows = batch.numRows();
    long[][] values = new long[columns.length][];
    Arrays.setAll(values, i -> ValueHashes.of(batch.column(ordinals[i]), rows));
    long[] partitions = numbers(batch.column(origin[0]), rows);
    long[] offsets = numbers(batch.column(origin[1]), rows);
    long[] versions = numbers(batch.column(origin[2]), rows);
    long[] sequences = numbers(batch.column(origin[3]), rows);
    long[] hashes = RowHash.ofRows(offsets.clone(), values, fields);
    // As in AuditInput, a row that names no snapshot falls under the last.
    long[] under =
        LongStream.of(versions)
            .map(named -> named >= 1 && named <= lastVersion ? named : lastVersion)
            .toArray();
    Stream.of(joins).forEach(join -> join.moveTo(values, under));
    long[] restated = restatement.length == 0 ? null : numbers(batch.column(restatement[0]), rows);
    long[] first = restatement.length == 0 ? null : numbers(batch.column(restatement[1]), rows);
    for (int row = 0; row < rows; row++) {
      int partition = (int) partitions[row];
      if (!scope.includes(partition, offsets[row])) {
        continue;
      }
      boolean wasRestated = first != null && first[row] >= 1 && first[row] <= under[row];
      if (isOfModel(first != null && wasRestated ? first[row] : under[row])) {
        addFields(batch, row, partition, offsets[row], hashes[row]);
        if (wasRestated && hasLaterField(batch, row)) {
          report(
              "has a field that its pipeline did not read",
              true,
              order(batch, row),
              partition,
              offsets[row]);
        }
      }
      if (isOfModel(under[row])) {
        tally = checksums.blockAt(partition, offsets[row]).tally;
        boolean hasOrigin =
            partition >= 0
                && offsets[row] >= 0
                && versions[row] == under[row]
                && sequences[row] >= 1
                && sequences[row] <= lastSequence
                && (restated == null
                    || first == null
                    || isValidRestatement(restated[row], sequences[row], first[row], under[row]));
        String problem = joinProblem(batch, row);
        if (problem != null || !hasOrigin) {
          report(problem, hasOrigin, order(batch, row), partition, offsets[row]);
        }
      }
    }
  }

  /** Each may be -1 for null. A blanked row has a restated sequence, but no first version. */
  private boolean isValidRestatement(
      long restated, long enrichedIn, long firstVersion, long version) {
    if (restated == -1) {
      return firstVersion == -1;
    }
    return restated > enrichedIn
        && restated <= lastSequence
        && (firstVersion == -1 || (firstVersion >= 1 && firstVersion <= version));
  }

  private boolean isOfModel(long version) {
    return version >= model.firstVersion() && version <= model.snapshot().version();
  }

  /** Counts the row, and adds the hash of its fields to its block. */
  private void addFields(ColumnarBatch batch, int row, int partition, long offset, long hash) {
    boolean isItem = itemIndex >= 0 && !batch.column(itemIndex).isNullAt(row);
    int item = isItem ? batch.column(itemIndex).getInt(row) : 0;
    Block.Legacy legacy =
        corrected != null && scope.isSecondPass()
            ? corrected.legacyOf(offset, order(batch, row))
            : null;
    tally =
        checksums.addRow(
                partition,
                model.snapshot().version(),
                new Block.Entry(offset, item, hash, legacy),
                scope)
            .tally;
    tally.enriched += item == 0 ? 1 : 0;
    tally.rows++;
    if (revenue >= 0
        && batch.column(revenue).isNullAt(row)
        && (isRevenueOfItem ? isItem : deleted < 0 || !batch.column(deleted).getBoolean(row))) {
      tally.countLacking(noRevenue);
    }
  }

  private boolean hasLaterField(ColumnarBatch batch, int row) {
    for (int ordinal : laterFields) {
      if (!batch.column(ordinal).isNullAt(row)) {
        return true;
      }
    }
    return false;
  }

  /** The values of a column of ints or longs, with -1 for null. */
  static long[] numbers(ColumnVector column, int rows) {
    long[] numbers = ValueHashes.of(column, rows);
    for (int row = column.hasNull() ? 0 : rows; row < rows; row++) {
      numbers[row] = column.isNullAt(row) ? -1 : numbers[row];
    }
    return numbers;
  }

  /** Counts in the block of the row that is being checked. */
  private void countLacking(String what) {
    tally.countLacking(what);
  }

  private @Nullable String joinProblem(ColumnarBatch batch, int row) {
    int kind = erased == null ? ErasedOrders.KEPT : erased.of(batch.getRow(row), id);
    if (kind == ErasedOrders.REMOVED) {
      return "is of an order that was erased";
    }
    for (JoinCheck join : joins) {
      String problem =
          kind == ErasedOrders.KEPT
              ? join.problem(batch, row, countLacking)
              : join.problemOfBlanked(batch, row, model.erasures().blankedBy(kind), countLacking);
      if (problem != null) {
        return problem;
      }
    }
    return null;
  }

  private void report(
      @Nullable String joinProblem,
      boolean hasOrigin,
      @Nullable Object[] order,
      int partition,
      long offset) {
    boolean isLegacy = corrected != null && CorrectedRules.hasUnicodePadding(order);
    Finding finding =
        joinProblem != null && (hasOrigin || !isLegacy)
            ? new Finding(isLegacy ? Kind.LEGACY_ROW : Kind.WRONG, partition, offset, joinProblem)
            : new Finding(
                Kind.WRONG,
                partition,
                offset,
                "names a position, snapshot or commit that does not exist");
    checksums.findings.add(finding.about(model.reference().idOf(order)));
  }

  /** The row's joined columns. */
  private @Nullable Object[] order(ColumnarBatch batch, int row) {
    @Nullable Object[] order = new Object[columns.length];
    Arrays.setAll(order, i -> SparkTypes.get(batch.getRow(row), ordinals[i], columns[i].type()));
    return order;
  }
}
