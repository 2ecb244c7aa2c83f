package kiosko.tables.delta;

import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.defaults.engine.DefaultExpressionHandler;
import io.delta.kernel.defaults.engine.DefaultParquetHandler;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.ParquetHandler;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.time.Instant;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import kiosko.tables.storage.TableStorage;
import org.apache.hadoop.fs.Path;

/**
 * Writes Kernel's checkpoints without three of its faults.
 *
 * <ul>
 *   <li>Its own handler publishes what it has so far when reading the log fails.
 *   <li>It keeps the tombstone of a file that was added again, as by a recovery or a RESTORE, which
 *       hides that file from Spark's reader.
 *   <li>It drops the tombstones of the previous checkpoint, expired or not. Spark's VACUUM then
 *       deletes files that recent versions need.
 * </ul>
 */
final class CheckpointWriter extends DefaultParquetHandler {
  private final TableStorage storage;
  private final Instant expiredUpTo;

  private CheckpointWriter(TableStorage storage, Instant expiredUpTo) {
    super(new KernelFileIO(storage));
    this.storage = storage;
    this.expiredUpTo = expiredUpTo;
  }

  /** Its checkpoints keep the tombstones of files removed after {@code expiredUpTo}. */
  static Engine engine(TableStorage storage, Instant expiredUpTo) {
    return new DefaultEngine(new KernelFileIO(storage)) {
      @Override
      public ParquetHandler getParquetHandler() {
        return new CheckpointWriter(storage, expiredUpTo);
      }
    };
  }

  @Override
  public void writeParquetFileAtomically(
      String target, CloseableIterator<FilteredColumnarBatch> newestFirst) throws IOException {
    // Kernel asks for the status of the file that it has written, and then ignores it.
    KernelFileIO draft =
        new KernelFileIO(storage) {
          @Override
          public FileStatus getFileStatus(String path) {
            return FileStatus.of(path, 0, 0);
          }
        };
    Set<String> decided = new HashSet<>();
    new DefaultParquetHandler(draft)
        .writeParquetFileAtomically(
            target, newestFirst.map(batch -> selectTombstones(batch, decided)));
    storage.createNew(new Path(target), draft.bufferedParquet());
  }

  /** Selects a tombstone if it is the newest action on its file, and has not expired. */
  private FilteredColumnarBatch selectTombstones(FilteredColumnarBatch batch, Set<String> decided) {
    ColumnVector adds = batch.getData().getColumnVector(batch.getData().getSchema().indexOf("add"));
    ColumnVector removes =
        batch.getData().getColumnVector(batch.getData().getSchema().indexOf("remove"));
    ColumnVector selected = batch.getSelectionVector().orElseThrow();
    boolean[] kept = new boolean[batch.getData().getSize()];
    for (int row = 0; row < kept.length; row++) {
      kept[row] = !selected.isNullAt(row) && selected.getBoolean(row);
      if (kept[row] && !adds.isNullAt(row)) {
        decided.add(member(adds, "path").getString(row));
      } else if (!removes.isNullAt(row)) {
        ColumnVector removedAt = member(removes, "deletionTimestamp");
        kept[row] =
            decided.add(member(removes, "path").getString(row))
                && !removedAt.isNullAt(row)
                && removedAt.getLong(row) > expiredUpTo.toEpochMilli();
      }
    }
    return new FilteredColumnarBatch(
        batch.getData(),
        Optional.of(new DefaultExpressionHandler().createSelectionVector(kept, 0, kept.length)));
  }

  private static ColumnVector member(ColumnVector actions, String name) {
    return actions.getChild(((StructType) actions.getDataType()).indexOf(name));
  }
}
