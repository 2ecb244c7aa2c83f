package kiosko.inputs.columnar;

import com.google.common.collect.Streams;
import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.data.ColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.engine.ParquetHandler;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Delta Kernel's internal classes, for scanning a table without Spark. */
final class KernelScan {
  private KernelScan() {}

  static List<FileStatus> liveFiles(Engine engine, Snapshot snapshot) {
    return Utils.intoRows(snapshot.getScanBuilder().build().getScanFiles(engine))
        .map(InternalScanFileUtils::getAddFileStatus)
        .toInMemoryList();
  }

  /** The stream must be closed. */
  static Stream<Row> rows(Engine engine, Scan scan) {
    Row state = scan.getScanState(engine);
    CloseableIterator<Row> rows =
        Utils.intoRows(scan.getScanFiles(engine)).flatMap(file -> rows(engine, state, file));
    return Streams.stream((Iterator<Row>) rows).onClose(() -> Utils.closeCloseables(rows));
  }

  private static CloseableIterator<Row> rows(Engine engine, Row state, Row file) {
    StructType stored = ScanStateRow.getPhysicalDataReadSchema(state);
    CloseableIterator<FileStatus> data =
        Utils.singletonCloseableIterator(InternalScanFileUtils.getAddFileStatus(file));
    try {
      ParquetHandler parquet = engine.getParquetHandler();
      CloseableIterator<ColumnarBatch> batches =
          parquet.readParquetFiles(data, stored, Optional.empty()).map(FileReadResult::getData);
      return Utils.intoRows(Scan.transformPhysicalData(engine, state, file, batches));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
