package kiosko.audit.foreign;

import static kiosko.schemas.text.Text.counted;
import static kiosko.schemas.text.Text.format;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.schemas.failure.Causes;
import kiosko.schemas.failure.RefusedException;
import kiosko.schemas.failure.RunFailedException;
import kiosko.schemas.value.Field;
import kiosko.schemas.wire.JsonTree;
import kiosko.tables.snapshot.ParquetRows;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.LocalInputFile;
import org.apache.spark.sql.SparkSession;

/** The finished Parquet files in and below a local folder. It need not exist yet. */
final class ParquetOutput implements JobOutput {
  /** What Spark, Hadoop, Flink and others name a file or folder that is not for readers. */
  private static final Pattern IN_PROGRESS =
      Pattern.compile("\\..*|_[^=]*|\\+tmp|.*\\.(inprogress.*|in-progress|pending|tmp|_COPYING_)");

  private static final long UNFINISHED = -1;

  private record Seen(Path file, long bytes) {}

  private final Path folder;
  private final List<Field> id;
  private final Supplier<SparkSession> spark;
  private final Map<Seen, Long> rowsIn = new HashMap<>();
  private final Set<String> inSparkLog = new HashSet<>();
  private final Set<Path> sparkLogsRead = new HashSet<>();

  ParquetOutput(Path folder, List<Field> id, Supplier<SparkSession> spark) {
    this.folder = folder;
    this.id = id;
    this.spark = spark;
  }

  @Override
  public long rowsSeen() {
    return visible().stream().mapToLong(this::rows).filter(rows -> rows != UNFINISHED).sum();
  }

  @Override
  public Pinned pin() {
    if (Files.exists(folder.resolve("_delta_log"))) {
      throw new RefusedException(
          "%s is a Delta table, whose folder may hold files that it does not count. Give it as delta:DIR.",
          folder);
    }
    if (Files.exists(folder.resolve(".hoodie"))
        || Stream.of(folder, folder.resolveSibling("")).anyMatch(ParquetOutput::isIceberg)) {
      throw new RefusedException(
          "%s belongs to an Iceberg or Hudi table, which may not count all of its files. Kiosko cannot read those.",
          folder);
    }
    List<Seen> visible = visible();
    List<Path> files = visible.stream().filter(file -> rows(file) > 0).map(Seen::file).toList();
    List<Seen> unfinished = visible.stream().filter(file -> rows(file) == UNFINISHED).toList();
    return new Pinned(
        files.isEmpty()
            ? sink -> {}
            : sink -> TableIds.of(new ParquetRows(spark.get(), folder, files), id).read(sink),
        null,
        unfinished.isEmpty()
            ? List.of()
            : List.of(
                format(
                    "Left out as unfinished or not Parquet: %s, such as %s.",
                    counted(unfinished.size(), "file"), unfinished.get(0).file())));
  }

  private List<Seen> visible() {
    try {
      // Spark's file sink writes under final names, and commits a file by listing it in this log.
      Path sparkLog = folder.resolve("_spark_metadata");
      boolean logged = Files.isDirectory(sparkLog);
      if (logged) {
        for (Seen entry : filesIn(sparkLog)) {
          readSparkLog(entry.file());
        }
      }
      return filesIn(folder).stream()
          .filter(seen -> !logged || inSparkLog.contains(nameOf(seen.file())))
          .toList();
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read %s: %s.", folder, Causes.reason(e));
    }
  }

  private void readSparkLog(Path entry) throws IOException {
    if (sparkLogsRead.add(entry)) {
      for (String line : Iterables.skip(Files.readAllLines(entry), 1)) {
        inSparkLog.add(
            nameOf(
                Path.of(
                    URI.create(JsonTree.MAPPER.readTree(line).path("path").asText()).getPath())));
      }
    }
  }

  private static List<Seen> filesIn(Path root) throws IOException {
    List<Seen> files = new ArrayList<>();
    Files.walkFileTree(
        root,
        Set.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
            return directory.equals(root) || isForReaders(directory)
                ? FileVisitResult.CONTINUE
                : FileVisitResult.SKIP_SUBTREE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (isForReaders(file)) {
              files.add(new Seen(file, attributes.size()));
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure)
              throws IOException {
            if (failure instanceof NoSuchFileException) {
              return FileVisitResult.CONTINUE;
            }
            throw failure;
          }
        });
    return files;
  }

  private long rows(Seen seen) {
    return rowsIn.computeIfAbsent(
        seen,
        unused -> {
          try (ParquetFileReader file = ParquetFileReader.open(new LocalInputFile(seen.file()))) {
            return file.getRecordCount();
          } catch (IOException | RuntimeException noFooterYet) {
            return UNFINISHED;
          }
        });
  }

  private static boolean isIceberg(Path table) {
    String[] names =
        table.resolve("metadata").toFile().list((unused, name) -> name.endsWith(".metadata.json"));
    return names != null && names.length > 0;
  }

  private static boolean isForReaders(Path path) {
    return !IN_PROGRESS.matcher(nameOf(path)).matches();
  }

  private static String nameOf(Path path) {
    return String.valueOf(path.getFileName());
  }
}
