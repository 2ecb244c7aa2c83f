package kiosko.tables.delta;

import java.io.IOException;
import java.util.Set;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Deletes the data files that no reader can still need. A checkpoint names every live file, and
 * every one that was removed within the table's retention; an old file that it does not name has
 * expired, or was never committed.
 */
public final class Vacuum {
  private Vacuum() {}

  /**
   * The table must have a checkpoint at its version. Files written for {@code firstKeptSequence} or
   * a later step may have been committed since, and stay; so do other writers' files.
   */
  public static void run(DeltaTable table, long firstKeptSequence) throws IOException {
    TableFiles folder = TableFiles.of(table);
    Set<String> named = table.namesInCheckpoint();
    long expiredBefore = System.currentTimeMillis() - table.retention().toMillis();
    for (FileStatus file : folder.list()) {
      Path path = file.getPath();
      if (DataFile.sequenceIn(path.getName()).orElse(Long.MAX_VALUE) < firstKeptSequence
          && file.getModificationTime() < expiredBefore
          && !named.contains(path.getName())) {
        folder.out().files().delete(path, false);
      }
    }
  }
}
