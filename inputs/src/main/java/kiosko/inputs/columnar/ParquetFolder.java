package kiosko.inputs.columnar;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;

/** Lists the files that hold a Parquet dimension's rows. */
final class ParquetFolder {
  private static final Pattern NOT_FOR_READERS = Pattern.compile("\\..*|_[^=]*|.*\\._COPYING_");

  private final Path root;
  private final List<Path> files = new ArrayList<>();
  private final Set<Path> searched = new HashSet<>();
  private final Map<Path, Set<String>> committedBySpark = new HashMap<>();

  private ParquetFolder(Path root) {
    this.root = root;
  }

  /** {@code root} is a file, or a folder of files and partition folders. */
  static List<Path> list(Path root) throws IOException {
    ParquetFolder folder = new ParquetFolder(root);
    folder.visit(root);
    if (folder.files.isEmpty()) {
      throw new RefusedException("Cannot read %s: it holds no finished Parquet file.", root);
    }
    return folder.files;
  }

  private void visit(Path path) throws IOException {
    Path real = path.toRealPath();
    for (Path above : TableFormat.requireOutsideTables(real, searched, this::refusal)) {
      readSparkLog(above);
    }
    if (!Files.isDirectory(real)) {
      if (Files.size(real) > 0 && isCommitted(real)) {
        files.add(path);
      }
      return;
    }
    List<Path> entries = entries(path);
    if (!entries.isEmpty() && !path.equals(root) && !PartitionFolders.isPartition(path)) {
      throw new RefusedException(
          "Cannot read %s: its folder %s is not a partition, named key=value. Move the files up if their rows count, or start its name with _ if they do not.",
          root, root.relativize(path));
    }
    for (Path entry : entries) {
      visit(entry);
    }
  }

  private RefusedException refusal(TableFormat format, Path table) {
    return format == TableFormat.DELTA
        ? new RefusedException(
            "Cannot read %s as plain Parquet: its files belong to the Delta table %s, and may hold deleted rows. Set path to that table, with any partition column under join.",
            root, table)
        : new RefusedException(
            "Cannot read %s as plain Parquet: its files belong to the %s table %s, and may hold deleted rows. Export the table as Parquet, CSV or Delta, to a folder outside it.",
            root, format == TableFormat.HUDI ? "Hudi" : "Iceberg", table);
  }

  private void readSparkLog(Path folder) throws IOException {
    Optional<Path> sparkLog = SparkSinkLog.in(folder);
    if (sparkLog.isPresent()) {
      Set<String> names = new HashSet<>();
      for (Path entry : entries(sparkLog.get())) {
        names.addAll(SparkSinkLog.fileNames(entry));
      }
      committedBySpark.put(folder, names);
    }
  }

  private boolean isCommitted(Path file) {
    return committedBySpark.entrySet().stream()
        .allMatch(log -> !file.startsWith(log.getKey()) || log.getValue().contains(nameOf(file)));
  }

  private static List<Path> entries(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries
          .filter(entry -> !NOT_FOR_READERS.matcher(nameOf(entry)).matches())
          .sorted()
          .toList();
    }
  }

  private static String nameOf(Path path) {
    return String.valueOf(path.getFileName());
  }
}
