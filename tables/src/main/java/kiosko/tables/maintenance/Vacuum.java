package kiosko.tables.maintenance;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.delta.TableFiles;
import org.apache.hadoop.fs.BulkDelete;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Deletes the data files that no version within the table's retention names.
 *
 * <p>It goes by the newest checkpoint that is older than the retention. No merge is under way when
 * the job writes a checkpoint, so a file of an earlier step that is not live in it was removed
 * before it, or was never committed. Tombstones cannot tell: a checkpoint of an earlier release
 * lacks those of the checkpoint before it.
 */
public final class Vacuum {
  private Vacuum() {}

  /** Files that other writers made stay. Returns false if it was interrupted before the end. */
  @CanIgnoreReturnValue
  public static boolean run(DeltaTable latest, BooleanSupplier interrupted) throws IOException {
    Optional<DeltaTable> horizon =
        latest.lastCheckpointBefore(Instant.now().minus(latest.retention()));
    if (horizon.isEmpty()) {
      return true;
    }
    long lastStep =
        horizon.get().namesInCheckpoint().stream()
            .flatMapToLong(name -> DataFile.sequenceIn(name).stream())
            .max()
            .orElse(-1);
    TableFiles folder = TableFiles.of(latest);
    Set<String> kept =
        Stream.concat(horizon.get().files().stream(), latest.files().stream())
            .map(file -> folder.pathOf(file).getName())
            .collect(toSet());
    List<Path> expired =
        folder.list().stream()
            .map(FileStatus::getPath)
            .filter(
                path ->
                    DataFile.sequenceIn(path.getName()).orElse(Long.MAX_VALUE) <= lastStep
                        && !kept.contains(path.getName()))
            .toList();
    try (BulkDelete deleter = latest.out().files().createBulkDelete(latest.location())) {
      for (List<Path> block : Lists.partition(expired, deleter.pageSize())) {
        if (interrupted.getAsBoolean()) {
          return false;
        }
        for (Map.Entry<Path, String> failed : deleter.bulkDelete(block)) {
          throw new IOException("cannot delete " + failed.getKey() + ": " + failed.getValue());
        }
      }
    }
    return true;
  }
}
