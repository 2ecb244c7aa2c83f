package kiosko.audit.check;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.shiftright;
import static org.apache.spark.sql.functions.when;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Range;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import kiosko.core.kafka.KafkaConnection;
import kiosko.schemas.registry.SchemaRegistry;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.spark.row.InternalRows;
import kiosko.spark.session.Shared;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.correction.Correction;
import kiosko.tables.correction.CorrectionLog;
import kiosko.tables.correction.ErasedOrders;
import kiosko.tables.correction.Erasures;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotSpan;
import kiosko.tables.snapshot.SnapshotStore;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** What every check reads: the topic, the pinned tables, and the snapshots that their rows name. */
final class AuditInput {
  /**
   * The dimension snapshots from {@code firstVersion} to {@code snapshot}, which differ only in
   * their rows, with the model that recomputes what was made under them.
   */
  record SnapshotModel(
      int firstVersion, DimensionSnapshot snapshot, ReferenceModel reference, Erasures erasures)
      implements Serializable {
    /** A row that names none of them is checked under the last. */
    int versionFor(int named) {
      return named >= firstVersion && named <= snapshot.version() ? named : snapshot.version();
    }
  }

  final SparkSession spark;
  final JavaSparkContext context;
  final KafkaConnection kafka;
  final CommitRecord commit;
  final ConsumedOffsets consumed;
  final SnapshotStore snapshots;

  final List<Correction> corrections;

  /** The latest snapshot, without its dimensions' rows. */
  final DimensionSnapshot current;

  final Increment increment;
  private final Shared<ErasedOrders> erased;

  final Dataset<Row> enriched;
  final Dataset<Row> rejected;

  /** The rows of each table that this audit checks. A full audit checks all. */
  final Dataset<Row> auditedEnriched;

  final Dataset<Row> auditedRejected;

  /** The spans of snapshots that the audited rows name. A span's snapshots share a pipeline. */
  final List<Range<Integer>> enrichedSpans;

  private final List<Range<Integer>> rejectedSpans;
  // Checks that run side by side share one copy of a snapshot's dimensions.
  private final Cache<Integer, Shared<SnapshotModel>> models =
      CacheBuilder.newBuilder().weakValues().build();

  /** A file that cannot be read is left out, so that its rows show up as missing. */
  AuditInput(
      SparkSettings settings,
      KafkaConnection kafka,
      PinnedTables tables,
      List<DamagedFile> damaged,
      boolean incremental) {
    this.kafka = kafka;
    this.commit = tables.record();
    this.consumed = commit.state().consumed();
    this.snapshots = new SnapshotStore(tables.out());
    this.current = tables.snapshotWithoutRows();
    this.spark = settings.newSession(current.pipeline().timezone());
    this.context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    CorrectionLog log = CorrectionLog.read(tables.out(), commit.state());
    this.corrections = log.corrections();
    this.erased = new Shared<>(spark, log.erased());
    TableFiles ofEnriched = readable(tables.enriched(), damaged);
    TableFiles ofRejected = readable(tables.rejected(), damaged);
    this.enriched = ofEnriched.readAsFound(spark, Columns.enriched(current));
    this.rejected = ofRejected.readAsFound(spark, Columns.REJECTED);
    Increment changed =
        Increment.of(
            spark, tables, List.of(ofEnriched, ofRejected), current.pipeline(), incremental);
    // What an erasure has missed is in files that have not changed, so it must be looked for.
    boolean erasedSince = changed.followsErasureIn(log);
    this.increment =
        erasedSince
            ? changed.plus(blocksOfErasedOrders(enriched, erasuresUnder(current)))
            : changed;
    boolean isFull = increment.blocks() == null;
    this.auditedEnriched =
        isFull
            ? enriched
            : increment.rowsOf(
                ofEnriched, files -> files.readAsFound(spark, Columns.enriched(current)));
    this.auditedRejected =
        isFull || erasedSince
            ? rejected
            : increment.rowsOf(ofRejected, files -> files.readAsFound(spark, Columns.REJECTED));
    this.enrichedSpans =
        spansIn(
            tables.enriched(),
            current.isCorrected()
                ? auditedEnriched
                    .select(Columns.DIMENSIONS_VERSION)
                    .union(auditedEnriched.select(Columns.versionOfFields(true)))
                : auditedEnriched);
    this.rejectedSpans = spansIn(tables.rejected(), auditedRejected);
  }

  /** The blocks that have a row of a removed or blanked order. */
  private static List<Block.Key> blocksOfErasedOrders(Dataset<Row> enriched, Erasures erasures) {
    Dataset<Row> blocks =
        enriched
            .where(erasures.kind().notEqual(ErasedOrders.KEPT))
            .select(col(Columns.PARTITION), shiftright(col(Columns.OFFSET), Block.BITS))
            .na()
            .drop()
            .distinct();
    return InternalRows.collect(blocks).stream()
        .map(row -> new Block.Key(row.getInt(0), row.getLong(1)))
        .toList();
  }

  SnapshotModel modelOf(DimensionSnapshot snapshot) {
    return new SnapshotModel(
        snapshot.version(),
        snapshot,
        new ReferenceModel(snapshot.loaded(), kafka, consumed.topic(), new SparkValues()),
        erasuresUnder(snapshot));
  }

  /** For decoded rows only: it has no schema registry, which raw records may need. */
  Erasures erasuresUnder(DimensionSnapshot snapshot) {
    return new Erasures(erased, snapshot, null);
  }

  /** One for each pipeline that the tables have had, newest first; none if nothing is erased. */
  List<Erasures> erasuresOfRecords() {
    if (erased.value().size() == 0) {
      return List.of();
    }
    return snapshots.onePerPipeline(current.version()).stream()
        .map(
            snapshot ->
                new Erasures(
                    erased,
                    snapshot,
                    SchemaRegistry.of(
                            snapshot.pipeline(), consumed.topic(), kafka.clientProperties())
                        .orElse(null)))
        .toList();
  }

  /** The model of the span that ends at that version, with the rows of its dimensions. */
  Shared<SnapshotModel> withDimensions(int version) {
    return models
        .asMap()
        .computeIfAbsent(
            version,
            unused -> {
              SnapshotSpan span = snapshots.readSpan(version);
              return new Shared<>(
                  spark,
                  new SnapshotModel(
                      span.first(),
                      span.last(),
                      new ReferenceModel(
                          span.last().loaded(),
                          span.lifetimes(),
                          kafka,
                          consumed.topic(),
                          new SparkValues()),
                      erasuresUnder(span.last())));
            });
  }

  /** One for each pipeline with a filter that the tables have had, newest first. */
  List<ReferenceModel> filteringModels() {
    if (!current.pipeline().shape().filters() && commit.state().counts().filtered() == 0) {
      return List.of();
    }
    return snapshots.onePerPipeline(current.version()).stream()
        .filter(snapshot -> snapshot.pipeline().shape().filters())
        .map(snapshot -> modelOf(snapshot).reference())
        .toList();
  }

  /**
   * One span at a time, so that only one's dimensions need be in memory. A restated row is also
   * among those of the span that read its fields.
   */
  void forEachEnrichedSpan(BiConsumer<Shared<SnapshotModel>, Dataset<Row>> action) {
    enrichedSpans.forEach(
        span ->
            action.accept(
                withDimensions(span.upperEndpoint()),
                current.isCorrected()
                    ? auditedEnriched.where(
                        isUnder(span, enrichedSpans)
                            .or(
                                col(Columns.FIRST_DIMENSIONS_VERSION)
                                    .between(span.lowerEndpoint(), span.upperEndpoint())))
                    : enrichedUnder(span)));
  }

  void forEachRejectedSpan(BiConsumer<Shared<SnapshotModel>, Dataset<Row>> action) {
    rejectedSpans.forEach(
        span ->
            action.accept(
                withDimensions(span.upperEndpoint()), under(span, auditedRejected, rejectedSpans)));
  }

  Dataset<Row> enrichedUnder(Range<Integer> span) {
    return under(span, auditedEnriched, enrichedSpans);
  }

  private Dataset<Row> under(Range<Integer> span, Dataset<Row> table, List<Range<Integer>> all) {
    return all.size() == 1 ? table : table.where(isUnder(span, all));
  }

  private Column isUnder(Range<Integer> span, List<Range<Integer>> all) {
    Column named =
        span.contains(current.version()) ? effectiveVersion() : col(Columns.DIMENSIONS_VERSION);
    return all.size() == 1 ? lit(true) : named.between(span.lowerEndpoint(), span.upperEndpoint());
  }

  private List<Range<Integer>> spansIn(TableFiles files, Dataset<Row> table) {
    if (files.files().isEmpty() || current.version() == 1) {
      return files.files().isEmpty() ? List.of() : List.of(Range.singleton(1));
    }
    NavigableSet<Integer> named = new TreeSet<>();
    InternalRows.collect(table.select(effectiveVersion()).distinct())
        .forEach(row -> named.add(row.getInt(0)));
    List<Range<Integer>> spans = new ArrayList<>();
    for (Range<Integer> span :
        snapshots.spans(named.isEmpty() ? current.version() : named.first(), current.version())) {
      Set<Integer> within = named.subSet(span.lowerEndpoint(), true, span.upperEndpoint(), true);
      if (!within.isEmpty()) {
        spans.add(span);
      }
      within.clear();
    }
    // These were never committed, and their rows are still checked.
    named.forEach(version -> spans.add(Range.singleton(version)));
    return spans;
  }

  /** A row that names no snapshot is checked, and found wrong, under the current one. */
  private Column effectiveVersion() {
    Column named = col(Columns.DIMENSIONS_VERSION);
    return when(named.between(1, current.version()), named).otherwise(current.version());
  }

  static TableFiles readable(TableFiles table, List<DamagedFile> damaged) {
    List<DataFile> unreadable =
        damaged.stream().filter(damage -> !damage.readable()).map(DamagedFile::file).toList();
    return table.only(table.files().stream().filter(file -> !unreadable.contains(file)).toList());
  }
}
