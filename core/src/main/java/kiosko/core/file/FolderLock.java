package kiosko.core.file;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RunFailedException;
import kiosko.core.time.Time;

/** Keeps other processes out of a folder. The operating system releases it when its holder dies. */
public final class FolderLock implements AutoCloseable {
  private static final int ATTEMPTS = 10;
  // Closing any channel to a file drops this process's lock on it, so never reopen a held file.
  private static final Set<Path> HELD = new HashSet<>();

  private final Path file;
  private final FileChannel channel;

  private FolderLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /** Empty if the folder is already locked. */
  public static synchronized Optional<FolderLock> tryAcquire(Path folder) {
    try {
      Path file = Files.createDirectories(folder).toRealPath().resolve("lock");
      if (HELD.contains(file)) {
        return Optional.empty();
      }
      FileChannel channel =
          FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      // More than once, because isHeld takes the lock for an instant.
      for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (channel.tryLock() != null) {
          HELD.add(file);
          return Optional.of(new FolderLock(file, channel));
        }
        Time.SYSTEM.sleep(Duration.ofMillis(30));
      }
      channel.close();
      return Optional.empty();
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot write to %s: %s.", folder, Causes.reason(e));
    }
  }

  public static synchronized boolean isHeld(Path folder) {
    try {
      Path file = folder.toRealPath().resolve("lock");
      if (HELD.contains(file)) {
        return true;
      }
      try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ)) {
        return channel.tryLock(0, Long.MAX_VALUE, true) == null;
      }
    } catch (NoSuchFileException neverLocked) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    synchronized (FolderLock.class) {
      try {
        channel.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } finally {
        HELD.remove(file);
      }
    }
  }
}
