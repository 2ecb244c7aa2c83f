package kiosko.tables.delta;

import static java.util.stream.Collectors.toMap;

import io.delta.kernel.Snapshot;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.ScanImpl;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.TableConfig;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.Metadata;
import io.delta.kernel.internal.actions.RemoveFile;
import io.delta.kernel.internal.actions.SingleAction;
import io.delta.kernel.internal.checkpoints.Checkpointer;
import io.delta.kernel.internal.checksum.CRCInfo;
import io.delta.kernel.internal.data.GenericRow;
import io.delta.kernel.internal.lang.Lazy;
import io.delta.kernel.internal.metrics.SnapshotQueryContext;
import io.delta.kernel.internal.replay.LogReplay;
import io.delta.kernel.internal.snapshot.LogSegment;
import io.delta.kernel.internal.types.DataTypeJsonSerDe;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterable;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Delta Kernel's internal classes, for what its public API lacks: removing files, adding columns,
 * reading checkpoints, and committing without reading the log again.
 */
final class KernelActions {
  // A checkpoint repeats every tombstone of the retention: on a busy table, hundreds of thousands.
  private static final long MAX_CHECKPOINT_BYTES_PER_COMMIT = 16 << 10;

  private KernelActions() {}

  static StructType schema(org.apache.spark.sql.types.StructType columns) {
    return DataTypeJsonSerDe.deserializeStructType(columns.asNullable().json());
  }

  static String tableId(Snapshot snapshot) {
    return ((SnapshotImpl) snapshot).getMetadata().getId();
  }

  static int readerVersion(Snapshot snapshot) {
    return snapshot.getProtocol().getMinReaderVersion();
  }

  static List<DataFile> liveFiles(Engine engine, Snapshot snapshot) {
    ScanImpl scan = (ScanImpl) snapshot.getScanBuilder().build();
    // Collecting the list closes the iterator, which cannot be closed twice.
    return Utils.intoRows(scan.getScanFiles(engine, true))
        .map(row -> new AddFile(row.getStruct(InternalScanFileUtils.ADD_FILE_ORDINAL)))
        .map(
            add ->
                new DataFile(
                    add.getPath(),
                    add.getSize(),
                    add.getNumRecords().orElse(0L),
                    add.getStatsJson().orElse(null)))
        .toInMemoryList();
  }

  /**
   * One is due after the table's interval of commits, or more if checkpoints are large. A quiet
   * table also gets one after a while, since the vacuum depends on checkpoints.
   */
  static boolean isCheckpointDue(Snapshot snapshot, Instant forCommitsBefore) {
    long last = snapshot.getLogSegment().getCheckpointVersionOpt().orElse(0L);
    long bytes =
        snapshot.getLogSegment().getCheckpoints().stream().mapToLong(part -> part.getSize()).sum();
    long interval =
        Math.max(
            TableConfig.CHECKPOINT_INTERVAL.fromMetadata(snapshot.getMetadata()),
            bytes / MAX_CHECKPOINT_BYTES_PER_COMMIT);
    return snapshot.getVersion() - last >= interval
        || (snapshot.getVersion() > last
            && snapshot.getLogSegment().getDeltas().get(0).getModificationTime()
                < forCommitsBefore.toEpochMilli());
  }

  /**
   * The same version with a checksum in memory, which Kernel carries from commit to commit. Without
   * one, each commit reads the checkpoint and all entries since, to find the domain metadata.
   */
  static Snapshot withChecksum(Engine engine, Snapshot snapshot, List<DataFile> files) {
    SnapshotImpl read = (SnapshotImpl) snapshot;
    if (read.getCurrentCrcInfo().flatMap(CRCInfo::getDomainMetadata).isPresent()) {
      return snapshot;
    }
    CRCInfo checksum =
        new CRCInfo(
            read.getVersion(),
            read.getMetadata(),
            read.getProtocol(),
            files.stream().mapToLong(DataFile::bytes).sum(),
            files.size(),
            Optional.empty(),
            Optional.of(Set.copyOf(read.getActiveDomainMetadataMap().values())),
            Optional.empty());
    Lazy<LogSegment> log = new Lazy<>(read::getLogSegment);
    return new SnapshotImpl(
        read.getDataPath(),
        read.getVersion(),
        log,
        new LogReplay(engine, read.getDataPath(), log, new Lazy<>(() -> Optional.of(checksum))),
        read.getProtocol(),
        read.getMetadata(),
        read.getCommitter(),
        SnapshotQueryContext.forVersionSnapshot(read.getPath(), read.getVersion()),
        Optional.empty());
  }

  /** As {@link Snapshot#writeCheckpoint}, but log entries expire by the time that is passed in. */
  static void writeCheckpoint(Engine engine, Snapshot snapshot, Instant now) throws IOException {
    Checkpointer.checkpoint(engine, now::toEpochMilli, (SnapshotImpl) snapshot);
  }

  static Duration deletedFileRetention(Snapshot snapshot) {
    return Duration.ofMillis(TableConfig.TOMBSTONE_RETENTION.fromMetadata(snapshot.getMetadata()));
  }

  /** The paths of a checkpoint's add and remove actions. */
  static List<String> pathsIn(Engine engine, org.apache.hadoop.fs.FileStatus checkpoint)
      throws IOException {
    StructType action = new StructType().add("path", StringType.STRING);
    CloseableIterator<FileReadResult> batches =
        engine
            .getParquetHandler()
            .readParquetFiles(
                Utils.singletonCloseableIterator(
                    FileStatus.of(checkpoint.getPath().toString(), checkpoint.getLen(), 0)),
                new StructType().add("add", action).add("remove", action),
                Optional.empty());
    return Utils.intoRows(
            batches.map(batch -> new FilteredColumnarBatch(batch.getData(), Optional.empty())))
        .filter(row -> !row.isNullAt(0) || !row.isNullAt(1))
        .map(row -> row.getStruct(row.isNullAt(0) ? 1 : 0).getString(0))
        .toInMemoryList();
  }

  static CloseableIterable<Row> of(
      TableChange change, Map<String, String> newProperties, Snapshot base, Instant time) {
    long now = time.toEpochMilli();
    List<Row> actions = new ArrayList<>();
    if (change.columns() != null || !newProperties.isEmpty()) {
      // Kernel's own way to add columns needs column mapping, which would shut out readers of
      // version 1.
      Metadata metadata = base.getMetadata().withMergedConfiguration(newProperties);
      actions.add(
          SingleAction.createMetadataSingleAction(
              (change.columns() == null
                      ? metadata
                      : metadata.withNewSchema(schema(change.columns())))
                  .toRow()));
    }
    for (DataFile file : change.removed()) {
      Map<String, Object> more =
          Map.of(
              "deletionTimestamp",
              now,
              "extendedFileMetadata",
              true,
              "dataChange",
              change.changesRows());
      actions.add(
          SingleAction.createRemoveFileSingleAction(row(RemoveFile.FULL_SCHEMA, file, more)));
    }
    for (DataFile file : change.added()) {
      Map<String, Object> more =
          new HashMap<>(Map.of("modificationTime", now, "dataChange", change.changesRows()));
      if (file.statistics() != null) {
        more.put("stats", file.statistics());
      }
      actions.add(SingleAction.createAddFileSingleAction(row(AddFile.FULL_SCHEMA, file, more)));
    }
    return CloseableIterable.inMemoryIterable(Utils.toCloseableIterator(actions.iterator()));
  }

  private static Row row(StructType schema, DataFile file, Map<String, Object> more) {
    Map<String, Object> values = new HashMap<>(more);
    values.putAll(
        Map.of(
            "path",
            file.path(),
            "size",
            file.bytes(),
            "partitionValues",
            VectorUtils.stringStringMapValue(Map.of())));
    return new GenericRow(
        schema,
        values.entrySet().stream()
            .collect(toMap(entry -> schema.indexOf(entry.getKey()), Map.Entry::getValue)));
  }
}
