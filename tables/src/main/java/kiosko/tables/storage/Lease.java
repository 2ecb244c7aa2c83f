package kiosko.tables.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingLong;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The writer's lock in an object store, which has no locks.
 *
 * <p>Leases are numbered objects, and the highest counts. Its holder writes it again every few
 * seconds, and empties it when it ends. Another job may create the next once it has seen no renewal
 * for a whole term, so clocks need not agree. A holder that was only paused finds the higher
 * number, and stops.
 *
 * <p>The tables do not depend on this: it keeps two jobs from getting in each other's way, while
 * conditional writes keep either from overwriting a commit.
 */
final class Lease implements WriterLock {
  private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
  private static final Duration RENEWAL = Duration.ofSeconds(3);
  private static final Duration TERM = Duration.ofSeconds(15);

  private final OutFolder out;
  private final long number;
  private final StopSignal ended = new StopSignal();
  private final AtomicReference<@Nullable Overwrite> pending = new AtomicReference<>();
  private volatile long renewedNanos = System.nanoTime();
  private volatile boolean lost;

  /** One lease, as a listing shows it. */
  private record Seen(long number, boolean held, long writtenMillis) {}

  private Lease(OutFolder out, long number) {
    this.out = out;
    this.number = number;
  }

  static Optional<Lease> tryAcquire(OutFolder out) {
    try {
      Seen first = latest(out);
      Seen now = first;
      for (long start = System.nanoTime();
          now.held() && now.equals(first) && System.nanoTime() - start < TERM.toNanos();
          now = latest(out)) {
        LockSupport.parkNanos(Duration.ofMillis(500).toNanos());
      }
      if (now.held() && !now.equals(first)) {
        return Optional.empty();
      }
      Lease lease = new Lease(out, now.number() + 1);
      if (!lease.create()) {
        return Optional.empty();
      }
      lease.requireConditionalWrites();
      out.files().delete(path(out, now.number()), false);
      new Background<>("lease", lease::renewUntilEnded);
      return Optional.of(lease);
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot write to %s: %s.", out, Causes.reason(e));
    }
  }

  /** For display: it trusts the two clocks to agree within a term. */
  static boolean isHeld(OutFolder out) {
    try {
      Seen lease = latest(out);
      return lease.held()
          && System.currentTimeMillis() - lease.writtenMillis() < 2 * TERM.toMillis();
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read %s: %s.", out, Causes.reason(e));
    }
  }

  @Override
  public void requireHeld() {
    if (System.nanoTime() - renewedNanos > TERM.toNanos() / 2) {
      try {
        renew();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    if (lost) {
      throw new RefusedException(
          "Another job has taken %s over, so this one stops. Nothing committed is lost.", out);
    }
  }

  @Override
  public void writeSoon(Overwrite write) {
    pending.set(write);
  }

  @Override
  public synchronized void close() {
    ended.raise();
    try {
      if (!lost) {
        writePending();
        write(new byte[0]);
      }
    } catch (IOException e) {
      LOG.warn("The lease was not given back, and will run out", e);
    }
  }

  private boolean create() throws IOException {
    try {
      ObjectStore.createNew(path(out, number), held(), out.hadoop());
      return true;
    } catch (FileAlreadyExistsException taken) {
      return false;
    }
  }

  private void requireConditionalWrites() throws IOException {
    if (create()) {
      close();
      throw new RefusedException(
          "The store of %s ignores conditional writes (If-None-Match), so one writer could overwrite another's commit. Use a store, or a version of it, that has them.",
          out);
    }
  }

  private boolean renewUntilEnded() {
    while (!ended.isRaised() && !lost) {
      ended.pause(RENEWAL);
      try {
        renew();
      } catch (IOException e) {
        LOG.warn("The lease was not renewed", e);
      }
    }
    return lost;
  }

  private synchronized void renew() throws IOException {
    long started = System.nanoTime();
    lost = lost || latest(out).number() > number;
    if (!lost && !ended.isRaised()) {
      write(held());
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

  /**
   * Never the same twice, since {@link ObjectStore#createNew} knows its own write by the content.
   */
  private static byte[] held() {
    return (UUID.randomUUID() + "\n").getBytes(UTF_8);
  }

  private void write(byte[] content) throws IOException {
    try (OutputStream object = out.files().create(path(out, number))) {
      object.write(content);
    }
  }

  private static Seen latest(OutFolder out) throws IOException {
    Seen none = new Seen(0, false, 0);
    try {
      return Stream.of(out.files().listStatus(path(out, 0).getParent()))
          .filter(file -> file.getPath().getName().matches("\\d{1,18}"))
          .map(
              file ->
                  new Seen(
                      Long.parseLong(file.getPath().getName()),
                      file.getLen() > 0,
                      file.getModificationTime()))
          .max(comparingLong(Seen::number))
          .orElse(none);
    } catch (FileNotFoundException neverTaken) {
      return none;
    }
  }

  private static Path path(OutFolder out, long number) {
    return out.state("leases/" + number);
  }
}
