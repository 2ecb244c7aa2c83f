package kiosko.tables.maintenance;

import static java.util.Comparator.comparing;

import java.util.ArrayList;
import java.util.List;
import kiosko.tables.delta.DataFile;

/**
 * Chooses the files to compact. Files are compacted with others of their size tier, so a row is
 * rewritten only a few times, and each tier holds few files.
 */
final class SmallFiles {
  /**
   * The upper bound of each tier. Larger files are left alone. That includes a backlog's, even on a
   * small machine.
   */
  private static final List<Long> TIERS = List.of(64L << 10, 1L << 20, 4L << 20);

  private static final int MIN_FILES = 32;
  private static final int MAX_FILES = 500;
  private static final long MAX_BYTES = 128L << 20;

  private SmallFiles() {}

  /** Empty while no tier has enough files. */
  static List<DataFile> toCompact(List<DataFile> files) {
    for (int i = 0; i < TIERS.size(); i++) {
      long from = i == 0 ? 0 : TIERS.get(i - 1);
      long until = TIERS.get(i);
      List<DataFile> tier =
          files.stream().filter(file -> from <= file.bytes() && file.bytes() < until).toList();
      if (tier.size() >= MIN_FILES) {
        return oldest(tier);
      }
    }
    return List.of();
  }

  /** Names start with the commit's number. Neighbours in time keep the new file's bounds narrow. */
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
