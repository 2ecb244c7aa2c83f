package kiosko.tables.maintenance;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.delta.TableFiles;
import org.apache.hadoop.fs.Path;

/**
 * Deletes the data files that no version within the table's retention names.
 *
 * <p>Its horizon is the newest checkpoint that is older than the retention. No compaction is in
 * flight when the job writes a checkpoint. So a file of an earlier commit that is not live in that
 * checkpoint was removed before it, or was never committed. Tombstones would not do: the first
 * release's checkpoints lack some.
 */
public final class Vacuum {
  private static final int FILES_PER_DELETE = 250;

  private Vacuum() {}

  /** Files that other writers made stay. Returns false if it was interrupted before the end. */
  @CanIgnoreReturnValue
  public static boolean run(DeltaTable latest, BooleanSupplier interrupted) throws IOException {
    DeltaTable horizon = latest.lastExpiredCheckpoint().orElse(null);
    if (horizon == null) {
      return true;
    }
    long lastSequence =
        horizon.namesInCheckpoint().stream()
            .flatMapToLong(name -> DataFile.sequenceIn(name).stream())
            .max()
            .orElse(-1);
    TableFiles table = TableFiles.of(latest);
    Set<String> kept =
        Stream.concat(horizon.files().stream(), latest.files().stream())
            .map(file -> table.pathOf(file).getName())
            .collect(toSet());
    List<Path> expired =
        table.inFolder().stream()
            .filter(
                file ->
                    DataFile.sequenceIn(file.getName()).orElse(Long.MAX_VALUE) <= lastSequence
                        && !kept.contains(file.getName()))
            .toList();
    for (List<Path> some : Lists.partition(expired, FILES_PER_DELETE)) {
      if (interrupted.getAsBoolean()) {
        return false;
      }
      latest.out().storage().delete(some);
    }
    return true;
  }
}
