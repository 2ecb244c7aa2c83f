package kiosko.tables.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.time.Time;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The writer's lock in an object store, which has no locks.
 *
 * <p>Leases are numbered objects, and the highest number counts. Its holder rewrites it every few
 * seconds, and empties it on exit. Another job may create the next number once it has seen no
 * renewal for a whole term, so clocks need not agree. A holder that was only paused finds the
 * higher number, and stops.
 *
 * <p>Correctness does not depend on the lease. It keeps two jobs out of each other's way, while
 * conditional writes keep either from overwriting a commit.
 */
final class Lease implements WriterLock {
  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
  private static final Duration RENEWAL = Duration.ofSeconds(3);
  private static final Duration TERM = Duration.ofSeconds(15);

  /** One lease, as a listing shows it. */
  private record Listed(long number, boolean held, long writtenMillis) {}

  private final TableStorage storage;
  private final Path folder;
  private final long number;
  private final Time.Repeating renewals;
  private final AtomicReference<@Nullable Overwrite> pending = new AtomicReference<>();
  private volatile long renewedNanos;
  private volatile boolean lost;
  private boolean closed;

  private Lease(TableStorage storage, Path folder, long number, long createdNanos) {
    this.storage = storage;
    this.folder = folder;
    this.number = number;
    this.renewedNanos = createdNanos;
    this.renewals = storage.time().repeat("lease", RENEWAL, this::tryRenew);
  }

  static Optional<WriterLock> tryAcquire(TableStorage storage, Path folder) {
    try {
      Listed first = latest(storage, folder);
      Listed now = first;
      Stopwatch waited = storage.time().stopwatch();
      while (now.held() && now.equals(first) && waited.elapsed().compareTo(TERM) < 0) {
        storage.time().sleep(Duration.ofMillis(500));
        now = latest(storage, folder);
      }
      long started = storage.time().nanos();
      Path next = file(folder, now.number() + 1);
      if ((now.held() && !now.equals(first)) || !create(storage, next)) {
        return Optional.empty();
      }
      // A second attempt must be refused, or the store does not have conditional writes.
      if (create(storage, next)) {
        storage.replace(next, new byte[0]);
        // If this job was paused in between, a successor may have deleted the first copy.
        if (latest(storage, folder).number() > now.number() + 1) {
          return Optional.empty();
        }
        throw new RefusedException(
            "The store of %s ignores conditional writes (If-None-Match), so one writer could overwrite another's commit. Use a store, or a version of it, that has them.",
            storage);
      }
      storage.delete(List.of(file(folder, now.number())));
      return Optional.of(new Lease(storage, folder, now.number() + 1, started));
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot write to %s: %s.", storage, Causes.reason(e));
    }
  }

  /** For display only: it trusts this clock and the store's to agree within a term. */
  static boolean isHeld(TableStorage storage, Path folder) {
    try {
      Listed lease = latest(storage, folder);
      return lease.held() && storage.time().millis() - lease.writtenMillis() < 2 * TERM.toMillis();
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read %s: %s.", storage, Causes.reason(e));
    }
  }

  @Override
  public void requireHeld() {
    if (storage.time().nanos() - renewedNanos > TERM.toNanos() / 2) {
      try {
        renew();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    if (lost) {
      throw new RefusedException(
          "Another job has taken %s over, so this one stops. Nothing committed is lost.", storage);
    }
  }

  @Override
  public void writeSoon(Overwrite write) {
    pending.set(write);
  }

  @Override
  public synchronized void close() {
    closed = true;
    renewals.close();
    try {
      if (!lost) {
        writePending();
        storage.replace(file(folder, number), new byte[0]);
      }
    } catch (IOException e) {
      LOG.warn("The lease was not released, and will expire", e);
    }
  }

  private void tryRenew() {
    try {
      renew();
    } catch (IOException e) {
      LOG.warn("The lease was not renewed", e);
    }
  }

  private synchronized void renew() throws IOException {
    long started = storage.time().nanos();
    lost = lost || latest(storage, folder).number() > number;
    if (!lost && !closed) {
      storage.replace(file(folder, number), uniqueContent());
      renewedNanos = started;
      writePending();
    }
  }

  private void writePending() throws IOException {
    Overwrite write = pending.get();
    if (write != null) {
      write.run();
      pending.compareAndSet(write, null);
    }
  }

  private static boolean create(TableStorage storage, Path file) throws IOException {
    try {
      storage.createNew(file, uniqueContent());
      return true;
    } catch (FileAlreadyExistsException taken) {
      return false;
    }
  }

  /** {@link S3Storage#createNew} recognises its own write by the content. */
  private static byte[] uniqueContent() {
    return (UUID.randomUUID() + "\n").getBytes(UTF_8);
  }

  private static Listed latest(TableStorage storage, Path folder) throws IOException {
    return storage
        .list(file(folder, 0).getParent(), "")
        .filter(file -> file.getPath().getName().matches("\\d{1,18}"))
        .map(
            file ->
                new Listed(
                    Long.parseLong(file.getPath().getName()),
                    file.getLen() > 0,
                    file.getModificationTime()))
        .max(comparingLong(Listed::number))
        .orElse(new Listed(0, false, 0));
  }

  private static Path file(Path folder, long number) {
    return new Path(folder, "leases/" + number);
  }
}
