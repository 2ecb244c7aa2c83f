package kiosko.schemas.file;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.RefusedException;

/** Opens users' files. */
final class InputFiles {
  private static final int BUFFER = 1 << 16;

  private InputFiles() {}

  static InputStream open(Path file) throws IOException {
    InputStream bytes = Files.newInputStream(file);
    return isGzipped(file) ? new GZIPInputStream(bytes, BUFFER) : bytes;
  }

  private static boolean isGzipped(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
  }

  static RefusedException unreadable(Path file, Exception failure) {
    return new RefusedException(failure, "Cannot read %s: %s.", file, Causes.reason(failure));
  }
}
