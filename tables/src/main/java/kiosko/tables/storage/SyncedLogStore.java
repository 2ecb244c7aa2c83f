package kiosko.tables.storage;

import com.google.common.collect.Iterators;
import io.delta.storage.HadoopFileSystemLogStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collections;
import java.util.Iterator;
import java.util.UUID;
import java.util.stream.Stream;
import kiosko.inputs.hadoop.LocalFiles;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;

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

  /** Looks only at the entries that are asked for. Hours of history are a hundred thousand. */
  @Override
  public Iterator<FileStatus> listFrom(org.apache.hadoop.fs.Path first, Configuration configuration)
      throws IOException {
    org.apache.hadoop.fs.Path folder = first.getParent();
    String[] names =
        LocalFiles.toLocal(folder)
            .toFile()
            .list((unused, name) -> name.compareTo(first.getName()) >= 0);
    if (names == null) {
      // Hadoop tells a folder that is missing from one that cannot be read.
      return super.listFrom(first, configuration);
    }
    return Iterators.concat(
        Iterators.transform(
            Stream.of(names).sorted().iterator(),
            name -> statusOf(new org.apache.hadoop.fs.Path(folder, name))));
  }

  private static Iterator<FileStatus> statusOf(org.apache.hadoop.fs.Path entry) {
    try {
      BasicFileAttributes file =
          Files.readAttributes(LocalFiles.toLocal(entry), BasicFileAttributes.class);
      return Iterators.singletonIterator(
          new FileStatus(
              file.size(), file.isDirectory(), 1, 0, file.lastModifiedTime().toMillis(), entry));
    } catch (NoSuchFileException justExpired) {
      return Collections.emptyIterator();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
