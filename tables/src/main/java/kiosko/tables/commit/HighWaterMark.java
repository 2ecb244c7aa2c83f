package kiosko.tables.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.apache.hadoop.fs.Path;

/**
 * The last commit's sequence number, kept outside the tables. Nothing is recovered from it: it only
 * shows that a table was deleted or rolled back. It is written after the commit, so it is never
 * ahead. In an object store it may be seconds behind.
 */
final class HighWaterMark {
  private HighWaterMark() {}

  static Path file(OutFolder out) {
    return out.state("last-sequence");
  }

  /** -1 if there is none, or if a crash tore it. */
  static long read(OutFolder out) throws IOException {
    return out.storage()
        .readText(file(out))
        .filter(text -> text.matches("\\d{1,18}\n"))
        .map(text -> Long.parseLong(text.strip()))
        .orElse(-1L);
  }

  static void write(OutFolder out, WriterLock lock, long sequence) throws IOException {
    lock.writeSoon(() -> out.storage().writeUnsynced(file(out), (sequence + "\n").getBytes(UTF_8)));
  }
}
