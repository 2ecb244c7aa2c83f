package kiosko.tables.storage;

import java.io.IOException;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.core.file.FolderLock;

/** The right to write to an {@code --out}, which one job has at a time. */
public interface WriterLock extends AutoCloseable {
  /** A write of a small file, which the next such write makes needless. */
  interface Overwrite {
    void run() throws IOException;
  }

  /** Refuses if another job has taken it since. */
  void requireHeld();

  /**
   * Runs it at once in a folder. In an object store, where each write costs time and money, only
   * the latest is run: within seconds, and before the lock is given back.
   */
  void writeSoon(Overwrite write) throws IOException;

  @Override
  void close();

  static WriterLock acquire(OutFolder out) {
    Optional<? extends WriterLock> lock =
        out.isLocal()
            ? FolderLock.tryAcquire(out.stateFolder())
                .map(
                    held ->
                        new WriterLock() {
                          @Override
                          public void requireHeld() {}

                          @Override
                          public void writeSoon(Overwrite write) throws IOException {
                            write.run();
                          }

                          @Override
                          public void close() {
                            held.close();
                          }
                        })
            : Lease.tryAcquire(out);
    return lock.orElseThrow(
        () ->
            new RefusedException(
                "Another job is writing to %s. Stop it first, or choose another --out.", out));
  }

  static boolean isHeld(OutFolder out) {
    return out.isLocal() ? FolderLock.isHeld(out.stateFolder()) : Lease.isHeld(out);
  }
}
