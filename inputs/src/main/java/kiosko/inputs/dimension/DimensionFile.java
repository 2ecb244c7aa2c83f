package kiosko.inputs.dimension;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.Stream;
import kiosko.core.time.Time;
import kiosko.inputs.file.RowFile;
import kiosko.schemas.pipeline.DimensionSpec;

/**
 * A dimension in a file or a folder. It notices when that has changed, and has then stopped
 * changing.
 */
final class DimensionFile implements DimensionSource {
  private static final Duration QUIET_PERIOD = Duration.ofSeconds(1);

  private final Path path;
  private final DimensionSpec spec;
  private final Time time;
  private String lastRead = "";
  private String lastSeen = "";
  private long quietAtNanos;

  DimensionFile(Path path, DimensionSpec spec, Time time) {
    this.path = path;
    this.spec = spec;
    this.time = time;
    this.quietAtNanos = time.nanos();
  }

  @Override
  public boolean isBeingWritten() {
    String now = stamp();
    if (!now.equals(lastSeen)) {
      lastSeen = now;
      quietAtNanos = time.nanos() + QUIET_PERIOD.toNanos();
    }
    return time.nanos() - quietAtNanos < 0;
  }

  @Override
  public boolean hasChanged() {
    return !lastSeen.equals(lastRead);
  }

  @Override
  public Dimension read(Function<RowFile, Dimension> reader) {
    if (lastSeen.isEmpty()) {
      lastSeen = stamp();
    }
    lastRead = lastSeen;
    return reader.apply(DimensionFiles.open(path, spec));
  }

  private String stamp() {
    Path log = path.resolve("_delta_log");
    try (Stream<Path> files =
        Files.walk(Files.isDirectory(log) ? log : path, FileVisitOption.FOLLOW_LINKS)) {
      StringBuilder stamp = new StringBuilder();
      for (Path file : files.sorted().toList()) {
        BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
        stamp.append(
            Arrays.asList(
                attributes.fileKey(),
                attributes.size(),
                attributes.lastModifiedTime(),
                Files.isReadable(file)));
      }
      return stamp.toString();
    } catch (IOException | UncheckedIOException e) {
      return "unreadable";
    }
  }
}
