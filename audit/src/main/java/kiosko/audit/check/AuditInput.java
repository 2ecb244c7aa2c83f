package kiosko.audit.check;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.when;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import kiosko.core.kafka.KafkaConnection;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.simulator.reference.ValueForm;
import kiosko.spark.row.InternalRows;
import kiosko.spark.session.Shared;
import kiosko.spark.session.SparkSettings;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** What every check reads: the topic, the pinned tables, and the snapshots that their rows name. */
final class AuditInput {
  /** A dimension snapshot, with the model that recomputes the rows that were made under it. */
  record SnapshotModel(DimensionSnapshot snapshot, ReferenceModel reference)
      implements Serializable {}

  final SparkSession spark;
  final JavaSparkContext context;
  final KafkaConnection kafka;
  final CommitRecord commit;
  final ConsumedOffsets consumed;
  final SnapshotStore snapshots;

  /** The latest snapshot, without its dimensions' rows. */
  final DimensionSnapshot current;

  final Increment increment;

  final Dataset<Row> enriched;
  final Dataset<Row> rejected;

  /** The parts of the two that the increment needs. */
  final Dataset<Row> auditedEnriched;

  final Dataset<Row> auditedRejected;

  final List<Integer> enrichedVersions;
  private final List<Integer> rejectedVersions;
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
    TableFiles ofEnriched = readable(tables.enriched(), damaged);
    TableFiles ofRejected = readable(tables.rejected(), damaged);
    this.increment =
        Increment.of(
            spark, tables, List.of(ofEnriched, ofRejected), current.pipeline(), incremental);
    this.auditedEnriched =
        increment.rowsOf(ofEnriched, files -> files.readAsFound(spark, Columns.enriched(current)));
    this.auditedRejected =
        increment.rowsOf(ofRejected, files -> files.readAsFound(spark, Columns.REJECTED));
    boolean isFull = increment.blocks() == null;
    this.enriched =
        isFull ? auditedEnriched : ofEnriched.readAsFound(spark, Columns.enriched(current));
    this.rejected = isFull ? auditedRejected : ofRejected.readAsFound(spark, Columns.REJECTED);
    this.enrichedVersions = versionsIn(tables.enriched(), auditedEnriched);
    this.rejectedVersions = versionsIn(tables.rejected(), auditedRejected);
  }

  SnapshotModel modelOf(DimensionSnapshot snapshot) {
    ValueForm form = new SparkValues();
    return new SnapshotModel(
        snapshot, new ReferenceModel(snapshot.loaded(), kafka, consumed.topic(), form));
  }

  Shared<SnapshotModel> withDimensions(int version) {
    return models
        .asMap()
        .computeIfAbsent(version, unused -> new Shared<>(spark, modelOf(snapshots.read(version))));
  }

  /** One for each pipeline with a filter that the tables have had, newest first. */
  List<ReferenceModel> filteringModels() {
    Map<Pipeline.Source, ReferenceModel> models = new LinkedHashMap<>();
    boolean filters =
        current.pipeline().shape().filters() || commit.state().counts().filtered() > 0;
    for (int version = current.version(); filters && version >= 1; version--) {
      DimensionSnapshot snapshot = snapshots.readWithoutRows(version);
      if (snapshot.pipeline().shape().filters()) {
        models.computeIfAbsent(
            snapshot.pipeline().source(), unused -> modelOf(snapshot).reference());
      }
    }
    return List.copyOf(models.values());
  }

  /** One snapshot at a time, so that only one's dimensions need be in memory. */
  void forEachEnrichedVersion(BiConsumer<Shared<SnapshotModel>, Dataset<Row>> action) {
    forEachVersion(auditedEnriched, enrichedVersions, action);
  }

  void forEachRejectedVersion(BiConsumer<Shared<SnapshotModel>, Dataset<Row>> action) {
    forEachVersion(auditedRejected, rejectedVersions, action);
  }

  private void forEachVersion(
      Dataset<Row> table,
      List<Integer> versions,
      BiConsumer<Shared<SnapshotModel>, Dataset<Row>> action) {
    for (int version : versions) {
      action.accept(withDimensions(version), under(version, table, versions));
    }
  }

  Dataset<Row> enrichedUnder(int version) {
    return under(version, auditedEnriched, enrichedVersions);
  }

  private Dataset<Row> under(int version, Dataset<Row> table, List<Integer> versions) {
    Column named =
        version == current.version() ? effectiveVersion() : col(Columns.DIMENSIONS_VERSION);
    return versions.size() == 1 ? table : table.where(named.equalTo(version));
  }

  private List<Integer> versionsIn(TableFiles files, Dataset<Row> table) {
    if (files.files().isEmpty() || current.version() == 1) {
      return files.files().isEmpty() ? List.of() : List.of(1);
    }
    return InternalRows.collect(table.select(effectiveVersion()).distinct()).stream()
        .map(row -> row.getInt(0))
        .toList();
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
