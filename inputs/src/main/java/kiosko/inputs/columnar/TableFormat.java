package kiosko.inputs.columnar;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;

/** A table that keeps files of deleted or uncommitted rows, which only its log tells apart. */
public enum TableFormat {
  DELTA,
  HUDI,
  ICEBERG;

  private static final Pattern ICEBERG_METADATA = Pattern.compile(".*\\.metadata\\.json(\\.gz)?");

  /**
   * Refuses a path that is in such a table, however deep. Folders in {@code searched} are skipped;
   * the others are added to it, and returned.
   */
  @CanIgnoreReturnValue
  public static List<Path> requireOutsideTables(
      Path path, Set<Path> searched, BiFunction<TableFormat, Path, RefusedException> refusal)
      throws IOException {
    List<Path> added = new ArrayList<>();
    for (Path at = path.toRealPath(); at != null && searched.add(at); at = at.getParent()) {
      for (TableFormat format : values()) {
        if (format.hasRootAt(at)) {
          throw refusal.apply(format, at);
        }
      }
      added.add(at);
    }
    return added;
  }

  private boolean hasRootAt(Path folder) {
    if (this != ICEBERG) {
      return Files.isDirectory(folder.resolve(this == DELTA ? "_delta_log" : ".hoodie"));
    }
    String[] names = folder.resolve("metadata").toFile().list();
    return names != null && Stream.of(names).anyMatch(ICEBERG_METADATA.asMatchPredicate());
  }
}
