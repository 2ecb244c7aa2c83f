package kiosko.tables.delta;

import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.defaults.engine.DefaultExpressionHandler;
import io.delta.kernel.defaults.engine.DefaultParquetHandler;
import io.delta.kernel.defaults.engine.hadoopio.HadoopFileIO;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.ParquetHandler;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import kiosko.tables.storage.ObjectStore;
import kiosko.tables.storage.OutFolder;
import org.apache.hadoop.fs.Path;

/**
 * Writes Kernel's checkpoints without two of its faults. Its own handler publishes what it has so
 * far when reading the log fails. And it keeps the tombstone of a file that was added again, as by
 * a recovery or a RESTORE, which hides that file from Spark's reader.
 */
final class CheckpointWriter extends DefaultParquetHandler {
  private final OutFolder out;

  private CheckpointWriter(OutFolder out) {
    super(new HadoopFileIO(out.hadoop()));
    this.out = out;
  }

  static Engine engine(OutFolder out) {
    return new DefaultEngine(new HadoopFileIO(out.hadoop())) {
      @Override
      public ParquetHandler getParquetHandler() {
        return new CheckpointWriter(out);
      }
    };
  }

  @Override
  public void writeParquetFileAtomically(
      String target, CloseableIterator<FilteredColumnarBatch> newestFirst) throws IOException {
    Path checkpoint = new Path(target);
    Path draft = new Path(checkpoint.getParent(), "." + UUID.randomUUID() + ".tmp");
    Set<String> decided = new HashSet<>();
    try {
      super.writeParquetFileAtomically(
          draft.toString(), newestFirst.map(batch -> withoutStaleTombstones(batch, decided)));
      publish(draft, checkpoint);
    } finally {
      out.files().delete(draft, false);
    }
  }

  private void publish(Path draft, Path checkpoint) throws IOException {
    if (!out.isLocal()) {
      try (InputStream bytes = out.files().open(draft)) {
        ObjectStore.createNew(checkpoint, bytes.readAllBytes(), out.hadoop());
      }
    } else if (!out.files().rename(draft, checkpoint)) {
      throw new IOException("cannot rename " + draft);
    }
  }

  private static FilteredColumnarBatch withoutStaleTombstones(
      FilteredColumnarBatch batch, Set<String> decided) {
    ColumnVector adds = batch.getData().getColumnVector(batch.getData().getSchema().indexOf("add"));
    ColumnVector removes =
        batch.getData().getColumnVector(batch.getData().getSchema().indexOf("remove"));
    ColumnVector selected = batch.getSelectionVector().orElseThrow();
    boolean[] kept = new boolean[batch.getData().getSize()];
    for (int row = 0; row < kept.length; row++) {
      kept[row] = !selected.isNullAt(row) && selected.getBoolean(row);
      if (kept[row] && !adds.isNullAt(row)) {
        decided.add(pathIn(adds, row));
      } else if (kept[row] && !removes.isNullAt(row)) {
        kept[row] = decided.add(pathIn(removes, row));
      }
    }
    return new FilteredColumnarBatch(
        batch.getData(),
        Optional.of(new DefaultExpressionHandler().createSelectionVector(kept, 0, kept.length)));
  }

  private static String pathIn(ColumnVector actions, int row) {
    return actions
        .getChild(((io.delta.kernel.types.StructType) actions.getDataType()).indexOf("path"))
        .getString(row);
  }
}
