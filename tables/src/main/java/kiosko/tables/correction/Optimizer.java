package kiosko.tables.correction;

import static java.util.Comparator.comparing;
import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;

/**
 * Sorts and compacts the files of {@code enriched}, a group of neighbouring commits at a time.
 *
 * <p>One sort of the whole table would put every commit in every file, and a follower or a rebuild
 * of the index would then read all of it for each step. Each group is a commit of its own, so a
 * kill loses only the one in flight.
 */
public record Optimizer(Corrector corrector, Sorter sorter, long groupRows) {
  public static final long DEFAULT_GROUP_ROWS = 16_000_000;
  static final int FILES_PER_GROUP = 16;

  /** Writes the rows of some files into sorted ones. */
  public interface Sorter {
    List<DataFile> sort(TableFiles group, long sequence) throws IOException;
  }

  /** The files are all those of the table. */
  public record Result(long rowsSorted, int filesBefore, int filesAfter) {}

  public Result run(Consumer<String> progress) throws IOException {
    TableCommitter tables = corrector.tables();
    TableFiles all = tables.files(Table.ENRICHED);
    List<DataFile> due = due(all.files());
    long rows = DataFile.rowsIn(due);
    long sorted = 0;
    for (List<DataFile> group : DataFile.inGroups(due, groupRows)) {
      progress.accept(
          format(
              "Sorting rows %,d to %,d of %,d.",
              sorted + 1, sorted + DataFile.rowsIn(group), rows));
      long sequence = tables.nextSequence();
      TableChange change = TableChange.rewrite(group, sorter.sort(all.only(group), sequence));
      if (DataFile.rowsIn(change.added()) != DataFile.rowsIn(group)) {
        throw new IllegalStateException(
            "The rows that were sorted are not those that the log counts");
      }
      sorted += DataFile.rowsIn(group);
      if (sorted < rows) {
        tables.commit(Table.ENRICHED, change, point -> {});
      } else {
        corrector.commit(
            new Correction(
                Correction.Kind.OPTIMIZE,
                sequence,
                all.out().storage().time().millis(),
                rows,
                0,
                List.of()),
            new Corrector.Change(
                TableChange.NONE, change, tables.state(), corrector.log().erased()));
      }
    }
    return new Result(rows, all.files().size(), tables.files(Table.ENRICHED).files().size());
  }

  /** Small sorted files are sorted again with new ones, so that they grow. */
  private List<DataFile> due(List<DataFile> files) {
    return files.stream().allMatch(DataFile::isSorted)
        ? List.of()
        : files.stream()
            .filter(file -> !file.isSorted() || file.rows() < groupRows / FILES_PER_GROUP / 2)
            .sorted(comparing((DataFile file) -> file.bounds(Columns.SEQUENCE).lowerEndpoint()))
            .toList();
  }
}
