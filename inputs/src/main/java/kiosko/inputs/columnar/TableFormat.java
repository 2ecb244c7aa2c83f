package kiosko.inputs.columnar;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A table whose log says which of its Parquet files count. Its folder may hold others. */
public enum TableFormat {
  DELTA,
  ICEBERG,
  HUDI;

  private static final Pattern ICEBERG_METADATA = Pattern.compile(".*\\.metadata\\.json(\\.gz)?");

  /** Empty unless the folder is the root of such a table. */
  public static Optional<TableFormat> at(Path folder) {
    if (Files.isDirectory(folder.resolve("_delta_log"))) {
      return Optional.of(DELTA);
    }
    if (Files.isDirectory(folder.resolve(".hoodie"))) {
      return Optional.of(HUDI);
    }
    String[] names = folder.resolve("metadata").toFile().list();
    return names != null && Stream.of(names).anyMatch(ICEBERG_METADATA.asMatchPredicate())
        ? Optional.of(ICEBERG)
        : Optional.empty();
  }
}
