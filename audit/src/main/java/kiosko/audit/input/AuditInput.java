package kiosko.audit.input;

import static java.util.stream.Collectors.toMap;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.when;

import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import kiosko.core.kafka.KafkaConnection;
import kiosko.simulator.reference.ReferenceModel;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The pinned tables as Spark reads them, with the snapshots that their rows name. */
public final class AuditInput {
  private final SparkSession spark;
  private final KafkaConnection kafka;
  private final CommitRecord record;
  private final SnapshotStore store;
  private final DimensionSnapshot current;
  private final Dataset<Row> enriched;
  private final Dataset<Row> rejected;
  private final List<Integer> enrichedVersions;
  private final List<Integer> rejectedVersions;

  /** A file that cannot be read is left out, so that its rows show up as missing. */
  public AuditInput(
      SparkSession spark, KafkaConnection kafka, PinnedTables tables, List<DamagedFile> damaged) {
    this.spark = spark;
    this.kafka = kafka;
    this.record = tables.record();
    this.store = new SnapshotStore(tables.out());
    this.current = tables.snapshotWithoutRows();
    this.enriched =
        readable(tables.enriched(), damaged).readAsFound(spark, Columns.enriched(current));
    this.rejected = readable(tables.rejected(), damaged).readAsFound(spark, Columns.REJECTED);
    this.enrichedVersions = versionsIn(tables.enriched(), enriched, current.version());
    this.rejectedVersions = versionsIn(tables.rejected(), rejected, current.version());
  }

  public SparkSession spark() {
    return spark;
  }

  public JavaSparkContext context() {
    return JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  public CommitRecord record() {
    return record;
  }

  public DimensionSnapshot current() {
    return current;
  }

  public Dataset<Row> enriched() {
    return enriched;
  }

  public Dataset<Row> rejected() {
    return rejected;
  }

  /** One snapshot at a time, so that only one's dimensions need be in memory. */
  public void forEachEnrichedVersion(BiConsumer<Broadcast<ReferenceModel>, Dataset<Row>> action) {
    forEachVersion(enriched, enrichedVersions, action);
  }

  public void forEachRejectedVersion(BiConsumer<Broadcast<ReferenceModel>, Dataset<Row>> action) {
    forEachVersion(rejected, rejectedVersions, action);
  }

  /** Enough of each enriched version's rules to decode a record. */
  public Map<Integer, ReferenceModel> decodingRules() {
    return enrichedVersions.stream()
        .collect(toMap(version -> version, version -> rulesOf(store.readWithoutRows(version))));
  }

  public ReferenceModel rulesOf(DimensionSnapshot snapshot) {
    return new ReferenceModel(snapshot, kafka, record.state().consumed().topic());
  }

  private void forEachVersion(
      Dataset<Row> table,
      List<Integer> versions,
      BiConsumer<Broadcast<ReferenceModel>, Dataset<Row>> action) {
    for (int version : versions) {
      Broadcast<ReferenceModel> rules = context().broadcast(rulesOf(store.read(version)));
      Column named = col(Columns.DIMENSIONS_VERSION);
      Column filter =
          version == current.version()
              ? effectiveVersion(version).equalTo(version)
              : named.equalTo(version);
      action.accept(rules, versions.size() == 1 ? table : table.where(filter));
    }
  }

  private static List<Integer> versionsIn(TableFiles files, Dataset<Row> table, int current) {
    if (files.files().isEmpty() || current == 1) {
      return files.files().isEmpty() ? List.of() : List.of(1);
    }
    return table.select(effectiveVersion(current)).distinct().as(Encoders.INT()).collectAsList();
  }

  /** A row that names no snapshot is judged, and found wrong, under the current one. */
  private static Column effectiveVersion(int current) {
    Column named = col(Columns.DIMENSIONS_VERSION);
    return when(named.between(1, current), named).otherwise(current);
  }

  private static TableFiles readable(TableFiles table, List<DamagedFile> damaged) {
    List<DataFile> unreadable =
        damaged.stream().filter(damage -> !damage.readable()).map(DamagedFile::file).toList();
    return table.only(table.files().stream().filter(file -> !unreadable.contains(file)).toList());
  }
}
