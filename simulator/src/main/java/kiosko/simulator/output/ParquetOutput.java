package kiosko.simulator.output;

import static kiosko.core.text.Text.counted;
import static kiosko.core.text.Text.format;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import java.io.IOException;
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
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.inputs.columnar.ParquetRows;
import kiosko.inputs.columnar.SparkSinkLog;
import kiosko.inputs.columnar.TableFormat;
import kiosko.schemas.value.Field;
import org.apache.commons.io.function.Uncheck;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.LocalInputFile;

/** The finished Parquet files in and below a local folder. It need not exist yet. */
final class ParquetOutput implements JobOutput {
  /** The files and folders that Spark, Hadoop and other readers ignore. */
  private static final Pattern HIDDEN = Pattern.compile("\\..*|_[^=]*|\\+tmp|.*\\._COPYING_");

  /** Writers' names for unfinished files. A reader of the whole folder still opens those. */
  private static final Pattern IN_PROGRESS =
      Pattern.compile(".*\\.(inprogress.*|in-progress|pending|tmp)");

  private static final long UNFINISHED = -1;

  /** {@code inProgress} is whether its name, or a folder's above it, says that it is not done. */
  private record ListedFile(Path file, long bytes, boolean inProgress) {}

  /** {@code orphans} are the files that Spark's log, where there is one, does not list. */
  private record Listing(List<ListedFile> files, List<ListedFile> orphans) {}

  private final Path folder;

  private final Map<ListedFile, Long> rowsIn = new HashMap<>();
  private final Set<String> inSparkLog = new HashSet<>();
  private final Set<Path> sparkLogsRead = new HashSet<>();

  ParquetOutput(Path folder) {
    this.folder = folder;
  }

  @Override
  public long rowsSeen() {
    return list().files().stream().filter(this::isCounted).mapToLong(this::rows).sum();
  }

  @Override
  public Pinned pin() {
    Listing listing = list();
    List<Path> files =
        listing.files().stream().filter(this::isCounted).map(ListedFile::file).toList();
    List<ListedFile> leftovers = listing.files().stream().filter(this::isLeftover).toList();
    List<ListedFile> orphans = listing.orphans().stream().filter(this::isCounted).toList();
    Uncheck.run(() -> requireOutsideTables(listing.files()));
    Rows finished =
        files.isEmpty()
            ? Rows.NONE
            : new TableRows(Uncheck.get(() -> new ParquetRows(folder, files)));
    Rows rows =
        new Rows() {
          @Override
          public Set<String> fieldNames() throws IOException {
            return finished.fieldNames();
          }

          @Override
          public List<BlindSpot> read(List<Field> fields, Consumer<Row> sink) throws IOException {
            finished.read(fields, sink);
            return leftovers.isEmpty()
                ? List.of()
                : List.of(
                    new BlindSpot(
                        Allowance.LEFTOVERS,
                        "Readers of the folder will meet what is torn, not Parquet, or under a temporary name: "
                            + describe(leftovers),
                        "Remove those, and have the job write under a name that starts with a dot"));
          }
        };
    return new Pinned(
        rows,
        false,
        orphans.isEmpty()
            ? List.of()
            : List.of(
                format(
                    "Spark's log leaves out %s. A reader that ignores _spark_metadata gets a wrong total.",
                    describe(orphans))));
  }

  private boolean isCounted(ListedFile file) {
    return !file.inProgress() && rows(file) > 0;
  }

  /** Whether it has, or may have, rows that are not counted here. */
  private boolean isLeftover(ListedFile file) {
    return file.inProgress() ? rows(file) > 0 : file.bytes() > 0 && rows(file) == UNFINISHED;
  }

  private static String describe(List<ListedFile> files) {
    return format("%s, such as %s", counted(files.size(), "file"), files.get(0).file());
  }

  private void requireOutsideTables(List<ListedFile> files) throws IOException {
    Set<Path> searched = new HashSet<>();
    for (Path path : Iterables.concat(List.of(folder), Lists.transform(files, ListedFile::file))) {
      if (Files.exists(path)) {
        TableFormat.requireOutsideTables(path, searched, ParquetOutput::refusal);
      }
    }
  }

  private static RefusedException refusal(TableFormat format, Path table) {
    return format == TableFormat.DELTA
        ? new RefusedException(
            "%s is a Delta table, whose folder may hold files that it does not count. Give it as delta:DIR.",
            table)
        : new RefusedException(
            "%s is an Iceberg or Hudi table, which may not count all of its files. Kiosko cannot read those.",
            table);
  }

  private Listing list() {
    try {
      Optional<Path> sparkLog = SparkSinkLog.in(folder);
      if (sparkLog.isPresent()) {
        for (ListedFile entry : filesIn(sparkLog.get())) {
          if (!entry.inProgress() && sparkLogsRead.add(entry.file())) {
            inSparkLog.addAll(SparkSinkLog.fileNames(entry.file()));
          }
        }
      }
      Listing listing = new Listing(new ArrayList<>(), new ArrayList<>());
      for (ListedFile listed : filesIn(folder)) {
        boolean isOrphan = sparkLog.isPresent() && !inSparkLog.contains(nameOf(listed.file()));
        (isOrphan ? listing.orphans : listing.files).add(listed);
      }
      return listing;
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot read %s: %s.", folder, Causes.reason(e));
    }
  }

  private static List<ListedFile> filesIn(Path root) throws IOException {
    List<ListedFile> files = new ArrayList<>();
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
              boolean inProgress =
                  Streams.stream(root.relativize(file))
                      .anyMatch(name -> IN_PROGRESS.matcher(name.toString()).matches());
              files.add(new ListedFile(file, attributes.size(), inProgress));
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

  private long rows(ListedFile listed) {
    return rowsIn.computeIfAbsent(
        listed,
        unused -> {
          try (ParquetFileReader file = ParquetFileReader.open(new LocalInputFile(listed.file()))) {
            return file.getRecordCount();
          } catch (IOException | RuntimeException noFooterYet) {
            return UNFINISHED;
          }
        });
  }

  private static boolean isForReaders(Path path) {
    return !HIDDEN.matcher(nameOf(path)).matches();
  }

  private static String nameOf(Path path) {
    return String.valueOf(path.getFileName());
  }
}
