package kiosko.tables.delta;

import static java.util.stream.Collectors.toMap;

import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.ScanImpl;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.internal.actions.RemoveFile;
import io.delta.kernel.internal.actions.SingleAction;
import io.delta.kernel.internal.data.GenericRow;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.types.DataTypeJsonSerDe;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterable;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Delta Kernel's internal classes, for what its public API lacks: removing files and adding
 * columns.
 */
final class KernelActions {
  private KernelActions() {}

  static StructType schema(org.apache.spark.sql.types.StructType columns) {
    return DataTypeJsonSerDe.deserializeStructType(columns.asNullable().json());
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

  static CloseableIterator<Row> rows(Engine engine, Scan scan) {
    Row state = scan.getScanState(engine);
    StructType stored = ScanStateRow.getPhysicalDataReadSchema(state);
    return Utils.intoRows(scan.getScanFiles(engine))
        .flatMap(
            file -> {
              try {
                CloseableIterator<ColumnarBatch> batches =
                    engine
                        .getParquetHandler()
                        .readParquetFiles(
                            Utils.singletonCloseableIterator(
                                InternalScanFileUtils.getAddFileStatus(file)),
                            stored,
                            Optional.empty())
                        .map(FileReadResult::getData);
                return Utils.intoRows(Scan.transformPhysicalData(engine, state, file, batches));
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
  }

  static CloseableIterable<Row> of(TableChange change, Snapshot base) {
    long now = System.currentTimeMillis();
    List<Row> actions = new ArrayList<>();
    if (change.columns() != null) {
      // Kernel's own way needs column mapping, which would shut out readers of version 1.
      actions.add(
          SingleAction.createMetadataSingleAction(
              base.getMetadata().withNewSchema(schema(change.columns())).toRow()));
    }
    for (DataFile file : change.removed()) {
      Map<String, Object> more = Map.of("deletionTimestamp", now, "extendedFileMetadata", true);
      actions.add(
          SingleAction.createRemoveFileSingleAction(row(RemoveFile.FULL_SCHEMA, file, more)));
    }
    for (DataFile file : change.added()) {
      Map<String, Object> more = new HashMap<>(Map.of("modificationTime", now));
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
            "dataChange",
            true,
            "partitionValues",
            VectorUtils.stringStringMapValue(Map.of())));
    return new GenericRow(
        schema,
        values.entrySet().stream()
            .collect(toMap(entry -> schema.indexOf(entry.getKey()), Map.Entry::getValue)));
  }
}
