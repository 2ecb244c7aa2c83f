package kiosko.tables.storage;

import static kiosko.inputs.hadoop.LocalFiles.toLocal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import kiosko.core.file.FolderLock;
import kiosko.inputs.hadoop.LocalFiles;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** A folder on this machine, or one that every machine of a cluster has mounted. */
final class LocalStorage extends HadoopStorage {
  private final String folder;

  LocalStorage(java.nio.file.Path folder) {
    this.folder = folder.toAbsolutePath().normalize().toString();
  }

  @Override
  public Path root() {
    return new Path("file", null, folder);
  }

  @Override
  public Optional<java.nio.file.Path> localFolder() {
    return Optional.of(Paths.get(folder));
  }

  @Override
  public Map<String, String> hadoopSettings() {
    return LocalFiles.SETTINGS;
  }

  /** Reads a file's attributes only when it is reached: hours of a log are 100,000 files. */
  @Override
  public Stream<FileStatus> list(Path parent, String firstName) throws IOException {
    try (Stream<java.nio.file.Path> entries = Files.list(toLocal(parent))) {
      List<String> names =
          entries
              .map(entry -> String.valueOf(entry.getFileName()))
              .filter(name -> name.compareTo(firstName) >= 0)
              .sorted()
              .toList();
      return names.stream()
          .flatMap(name -> statusIfPresent(new Path(parent, new Path(null, null, name))));
    } catch (NoSuchFileException | NotDirectoryException e) {
      return Stream.of();
    }
  }

  @Override
  public void createNew(Path file, byte[] content) throws IOException {
    publish(file, content, false);
  }

  @Override
  public void replace(Path file, byte[] content) throws IOException {
    publish(file, content, true);
  }

  @Override
  public void sync(Path file) throws IOException {
    force(toLocal(file));
    force(toLocal(file.getParent()));
  }

  @Override
  public boolean isVisible(Path file) {
    return !Files.notExists(toLocal(file));
  }

  @Override
  public Optional<WriterLock> tryLock(Path state) {
    return FolderLock.tryAcquire(toLocal(state)).map(lock -> lock::close);
  }

  @Override
  public boolean isLocked(Path state) {
    return FolderLock.isHeld(toLocal(state));
  }

  @Override
  public boolean isLockExclusive() {
    return true;
  }

  @Override
  public String toString() {
    return folder;
  }

  private static void publish(Path file, byte[] content, boolean replace) throws IOException {
    makeFolder(file.getParent());
    var target = toLocal(file);
    var temporary = target.resolveSibling("." + file.getName() + "." + UUID.randomUUID() + ".tmp");
    try {
      force(Files.write(temporary, content));
      if (replace) {
        Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
      } else {
        // Unlike a rename, a link fails if the name is taken.
        Files.createLink(target, temporary);
      }
      force(toLocal(file.getParent()));
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  /** A new folder's own name must be durable too, or its files are lost with it. */
  private static void makeFolder(Path folder) throws IOException {
    if (Files.notExists(toLocal(folder))) {
      makeFolder(folder.getParent());
      Files.createDirectories(toLocal(folder));
      force(toLocal(folder.getParent()));
    }
  }

  private static void force(java.nio.file.Path fileOrFolder) throws IOException {
    try (FileChannel channel = FileChannel.open(fileOrFolder, StandardOpenOption.READ)) {
      channel.force(true);
    }
  }

  private static Stream<FileStatus> statusIfPresent(Path file) {
    try {
      BasicFileAttributes found = Files.readAttributes(toLocal(file), BasicFileAttributes.class);
      return Stream.of(
          new FileStatus(
              found.size(), found.isDirectory(), 1, 0, found.lastModifiedTime().toMillis(), file));
    } catch (NoSuchFileException justDeleted) {
      return Stream.of();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
