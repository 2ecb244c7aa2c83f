package kiosko.tables.storage;

import io.delta.storage.HadoopFileSystemLogStore;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Iterator;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;

/**
 * Writes a local Delta log entry whole, on disk, and never over another. Delta's own does none of
 * that.
 */
public final class SyncedLogStore extends HadoopFileSystemLogStore {
  public SyncedLogStore(Configuration configuration) {
    super(configuration);
  }

  @Override
  public void write(
      org.apache.hadoop.fs.Path path,
      Iterator<String> lines,
      Boolean overwrite,
      Configuration configuration)
      throws IOException {
    Path target = LocalFiles.toLocal(path);
    Path temporary =
        target.resolveSibling("." + target.getFileName() + "." + UUID.randomUUID() + ".tmp");
    try {
      try (Writer writer = Files.newBufferedWriter(temporary)) {
        while (lines.hasNext()) {
          writer.append(lines.next()).append('\n');
        }
      }
      LocalFiles.force(temporary);
      if (overwrite) {
        Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
      } else {
        // Unlike a rename, a link fails if the name is taken.
        Files.createLink(target, temporary);
      }
      LocalFiles.force(LocalFiles.toLocal(path.getParent()));
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  @Override
  public Boolean isPartialWriteVisible(
      org.apache.hadoop.fs.Path path, Configuration configuration) {
    return true;
  }
}
