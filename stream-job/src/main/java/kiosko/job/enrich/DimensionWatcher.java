package kiosko.job.enrich;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Comparators;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import kiosko.core.time.Time;
import kiosko.schemas.pipeline.PipelineFile;

/** Notices when a pipeline's dimension files have changed, and have then stopped changing. */
public final class DimensionWatcher {
  private static final Duration QUIET_PERIOD = Duration.ofSeconds(1);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);

  private final List<Path> paths;
  private final Time time;
  private String lastLoaded;
  private String lastSeen;
  private long notBeforeNanos;
  private Duration backoff = QUIET_PERIOD;

  /** Create it before the files are read, so that no change is missed. */
  public DimensionWatcher(PipelineFile file, Time time) {
    this.time = time;
    this.paths = file.pipeline().dimensions().stream().map(file::resolve).toList();
    this.lastLoaded = stamp();
    this.lastSeen = lastLoaded;
  }

  /**
   * Loads the files if they have changed. A result is dropped if they changed again meanwhile. If
   * {@code load} throws, the change stays pending: a read can fail temporarily.
   */
  public <T> Optional<T> loadIfChanged(Supplier<T> load) {
    String now = stamp();
    if (!now.equals(lastSeen)) {
      lastSeen = now;
      notBeforeNanos = time.nanos() + QUIET_PERIOD.toNanos();
      backoff = QUIET_PERIOD;
    }
    if (now.equals(lastLoaded) || time.nanos() - notBeforeNanos < 0) {
      return Optional.empty();
    }
    T loaded;
    try {
      loaded = load.get();
    } catch (RuntimeException e) {
      notBeforeNanos = time.nanos() + backoff.toNanos();
      backoff = Comparators.min(backoff.multipliedBy(2), MAX_BACKOFF);
      throw e;
    }
    if (!stamp().equals(now)) {
      return Optional.empty();
    }
    lastLoaded = now;
    return Optional.of(loaded);
  }

  private String stamp() {
    return paths.stream().map(DimensionWatcher::stamp).collect(joining("\n"));
  }

  private static String stamp(Path path) {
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
