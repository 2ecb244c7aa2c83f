package kiosko.tables.commit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.apache.hadoop.fs.Path;

/**
 * The last sequence number, noted outside the tables. Nothing is recovered from it: it only shows
 * that a table was deleted or rolled back. It is written after the commit, so it is never ahead. In
 * an object store it may be seconds behind.
 */
final class HighWaterMark {
  private HighWaterMark() {}

  static Path file(OutFolder out) {
    return out.state("last-sequence");
  }

  /** -1 if there is none, or if a crash tore it. */
  static long read(OutFolder out) throws IOException {
    try (InputStream bytes = out.files().open(file(out))) {
      String text = new String(bytes.readAllBytes(), UTF_8);
      return text.matches("\\d{1,18}\n") ? Long.parseLong(text.strip()) : -1;
    } catch (FileNotFoundException e) {
      return -1;
    }
  }

  static void write(OutFolder out, WriterLock lock, long sequence) throws IOException {
    lock.writeSoon(
        () -> {
          try (OutputStream bytes = out.files().create(file(out))) {
            bytes.write((sequence + "\n").getBytes(UTF_8));
          }
        });
  }
}
