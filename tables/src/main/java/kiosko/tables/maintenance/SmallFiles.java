package kiosko.tables.maintenance;

import static java.util.Comparator.comparing;

import java.util.ArrayList;
import java.util.List;
import kiosko.tables.delta.DataFile;

/**
 * Chooses the files to merge. Files are merged with others of their own size class, so a row is
 * rewritten only a few times, and each class holds few files.
 */
final class SmallFiles {
  /** The upper bound of each class. A file past the last is left alone. */
  private static final List<Long> CLASSES = List.of(64L << 10, 1L << 20, 16L << 20);

  private static final int ENOUGH = 32;
  private static final int MAX_FILES = 500;
  private static final long MAX_BYTES = 128L << 20;

  private SmallFiles() {}

  /** Empty while no class has enough. */
  static List<DataFile> toMerge(List<DataFile> files) {
    for (int i = 0; i < CLASSES.size(); i++) {
      long from = i == 0 ? 0 : CLASSES.get(i - 1);
      long until = CLASSES.get(i);
      List<DataFile> alike =
          files.stream().filter(file -> from <= file.bytes() && file.bytes() < until).toList();
      if (alike.size() >= ENOUGH) {
        return oldest(alike);
      }
    }
    return List.of();
  }

  /**
   * Names start with the step's number. Neighbours in time keep the merged file's bounds narrow.
   */
  private static List<DataFile> oldest(List<DataFile> files) {
    List<DataFile> chosen = new ArrayList<>();
    long bytes = 0;
    for (DataFile file :
        files.stream().sorted(comparing(DataFile::path)).limit(MAX_FILES).toList()) {
      bytes += file.bytes();
      if (bytes <= MAX_BYTES) {
        chosen.add(file);
      }
    }
    return chosen;
  }
}
