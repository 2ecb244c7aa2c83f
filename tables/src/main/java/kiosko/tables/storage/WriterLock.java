package kiosko.tables.storage;

import java.io.IOException;

/** The right to write to an output folder, which one job has at a time. */
public interface WriterLock extends AutoCloseable {
  /** A write of a small file, which the next such write makes needless. */
  interface Overwrite {
    void run() throws IOException;
  }

  /** Refuses if another job has taken over, which only a lease allows. */
  default void requireHeld() {}

  /**
   * Runs the write now. A lease defers it for some seconds and runs only the latest, since each
   * write to an object store costs time and money.
   */
  default void writeSoon(Overwrite write) throws IOException {
    write.run();
  }

  @Override
  void close();
}
