package kiosko.tables.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import kiosko.core.time.Time;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Where the tables' files are kept: a local folder, S3, or memory in tests. Everything that the
 * commit protocol reads or writes goes through here. Only the contents of data files do not, since
 * Spark's tasks stream those through Hadoop.
 */
public interface TableStorage extends Serializable {
  Path root();

  /** The root, if it is on this machine. */
  default Optional<java.nio.file.Path> localFolder() {
    return Optional.empty();
  }

  /** What Hadoop needs to reach the files. It may hold keys: never print it. */
  Map<String, String> hadoopSettings();

  /** The clock that leases and retention are measured by. */
  Time time();

  /** The source of the ids of commits. */
  default RandomGenerator random() {
    return new SecureRandom();
  }

  /** Throws {@link FileNotFoundException} if there is no such file, as does {@link #status}. */
  FSDataInputStream open(Path file) throws IOException;

  /** The same, for a file whose length is known, which saves a request. Zero means unknown. */
  default FSDataInputStream open(Path file, long length) throws IOException {
    return open(file);
  }

  FileStatus status(Path file) throws IOException;

  /** A folder's files in the order of their names, from that name on. A missing folder is empty. */
  Stream<FileStatus> list(Path folder, String firstName) throws IOException;

  /**
   * Writes a file atomically and durably, or throws {@link FileAlreadyExistsException} if the name
   * is taken. This is what keeps one writer from overwriting another's commit.
   */
  void createNew(Path file, byte[] content) throws IOException;

  /** Writes a file atomically and durably, over any of that name. */
  void replace(Path file, byte[] content) throws IOException;

  /** A cheaper {@link #replace}, for a file that a crash may leave torn or out of date. */
  void writeUnsynced(Path file, byte[] content) throws IOException;

  /** Copies a file of this machine, of any size, over any of that name. */
  default void upload(java.nio.file.Path local, Path file) throws IOException {
    replace(file, Files.readAllBytes(local));
  }

  /** Text that changes when the file's content does. */
  default String contentTag(Path file) throws IOException {
    try (InputStream bytes = open(file)) {
      CRC32C checksum = new CRC32C();
      byte[] buffer = new byte[1 << 16];
      for (int count = bytes.read(buffer); count >= 0; count = bytes.read(buffer)) {
        checksum.update(buffer, 0, count);
      }
      return Long.toHexString(checksum.getValue());
    }
  }

  /** Files that are already gone are ignored. */
  void delete(List<Path> files) throws IOException;

  /** Makes a data file durable. An object already is, once it has been closed. */
  default void sync(Path file) throws IOException {}

  /** Whether this machine sees a file that an executor has written. All see the same objects. */
  default boolean isVisible(Path file) {
    return true;
  }

  /**
   * Whether the failure means that the storage is unavailable or busy, so that waiting may help.
   */
  default boolean isOutage(Throwable failure) {
    return false;
  }

  /** Takes the writer's lock, which is kept in that folder. Empty if another job holds it. */
  default Optional<WriterLock> tryLock(Path folder) {
    return Lease.tryAcquire(this, folder);
  }

  default boolean isLocked(Path folder) {
    return Lease.isHeld(this, folder);
  }

  /** Whether the lock's holder is the only writer. With a lease, a paused one may still wake up. */
  default boolean isLockExclusive() {
    return false;
  }

  /** A small file's content; empty if there is no such file. */
  default Optional<byte[]> readBytes(Path file) throws IOException {
    try (InputStream bytes = open(file)) {
      return Optional.of(bytes.readAllBytes());
    } catch (FileNotFoundException e) {
      return Optional.empty();
    }
  }

  default Optional<String> readText(Path file) throws IOException {
    return readBytes(file).map(bytes -> new String(bytes, UTF_8));
  }
}
