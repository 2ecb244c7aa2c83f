package kiosko.inputs.file;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;

/** Opens users' files. */
public final class InputFiles {
  private static final int BUFFER = 1 << 16;

  private InputFiles() {}

  static InputStream open(Path file) throws IOException {
    InputStream bytes = Files.newInputStream(file);
    return isGzipped(file) ? new GZIPInputStream(bytes, BUFFER) : bytes;
  }

  /** The size of a file, or of the data files in a folder. */
  public static long dataBytes(Path path) {
    try (Stream<Path> files = Files.walk(path, FileVisitOption.FOLLOW_LINKS)) {
      long bytes = 0;
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        bytes += path.relativize(file).toString().matches("(.*/)?[_.].*") ? 0 : Files.size(file);
      }
      return bytes;
    } catch (IOException e) {
      throw unreadable(path, e);
    }
  }

  private static boolean isGzipped(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
  }

  static RefusedException unreadable(Path file, Exception failure) {
    return new RefusedException(failure, "Cannot read %s: %s.", file, Causes.reason(failure));
  }
}
