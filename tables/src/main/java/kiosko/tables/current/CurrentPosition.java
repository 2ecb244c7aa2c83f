package kiosko.tables.current;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.util.List;
import java.util.Optional;
import kiosko.core.StoredJson;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.Setting;
import kiosko.tables.commit.CommitId;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.delta.DamagedFile;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.storage.OutFolder;

/**
 * How far {@code current} has followed {@code enriched}. Every commit to {@code current} carries
 * it, and its component names are a stored format.
 *
 * @param sequence the last commit of {@code enriched} that it has taken in
 * @param epoch of that commit, as in {@link CommitId}
 * @param enrichedRows the rows of {@code enriched} up to that commit
 * @param filesHash of the files that it then had, which shows another writer's changes
 */
public record CurrentPosition(long sequence, long epoch, long enrichedRows, long filesHash) {

  static final CurrentPosition START = of(new CommitId(0, CommitId.UNKNOWN), 0, List.of());

  private static final int FORMAT_VERSION = 2;

  static CurrentPosition of(CommitId commit, long enrichedRows, List<DataFile> files) {
    return new CurrentPosition(
        commit.sequence(),
        commit.epoch(),
        enrichedRows,
        files.stream()
            .mapToLong(
                file -> Hashing.farmHashFingerprint64().hashString(file.path(), UTF_8).asLong())
            .sum());
  }

  static CurrentPosition of(DeltaTable current) {
    String json =
        current
            .note()
            .orElseThrow(
                () ->
                    new RefusedException(
                        "%s holds a Delta table named current that Kiosko did not write. Move it, or choose another %s.",
                        current.out(), Setting.OUT));
    return parse(json, "the position of " + current.location());
  }

  static CurrentPosition parse(String json, String what) {
    return StoredJson.read(
        json,
        CurrentPosition.class,
        FORMAT_VERSION,
        new StoredJson.Subject(what, DamagedFile.REBUILD_CURRENT),
        (fields, found) -> fields.put("epoch", CommitId.UNKNOWN));
  }

  /** Empty if there is no such table, or if it is the user's own. */
  public static Optional<CurrentPosition> find(OutFolder out) {
    return DeltaTable.open(out, out.current())
        .filter(table -> table.note().isPresent())
        .map(CurrentPosition::of);
  }

  /** The rows of {@code enriched} that it has yet to take in. */
  public long rowsBehind(CommittedState committed) {
    return Math.max(0, committed.rowsToFollow() - enrichedRows);
  }

  /** Whether it has taken in commits that {@code enriched} no longer has. */
  boolean isAheadOf(CommitRecord record) {
    return record.lacks(new CommitId(sequence, epoch))
        || enrichedRows > record.state().rowsToFollow();
  }

  boolean describes(List<DataFile> files) {
    return equals(of(new CommitId(sequence, epoch), enrichedRows, files));
  }

  /** A transaction's version must rise, and the sequence falls when the table is built again. */
  DeltaTable.Note toNote(long tableVersion) {
    return new DeltaTable.Note(tableVersion, StoredJson.write(this, FORMAT_VERSION));
  }
}
