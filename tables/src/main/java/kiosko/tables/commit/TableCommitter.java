package kiosko.tables.commit;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import kiosko.core.failure.RefusedException;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.apache.hadoop.fs.FileStatus;

/**
 * The writing side of the two tables: each record that the job has read is in exactly one of them.
 *
 * <p>Delta has no transaction across tables, so {@code enriched} decides for both. A step writes
 * its files, commits to {@code rejected} if it needs to, and then commits to {@code enriched}, even
 * with no rows. That last commit carries the {@link CommitRecord}, which names the offsets read and
 * the version of {@code rejected} that goes with them. Until it lands, the step has not happened.
 *
 * <p>So there is one way to recover, from a crash as from a failed write: read the last record, and
 * put {@code rejected} back to the version that it names. A ledger whose commit has failed must not
 * be used again.
 */
public final class TableCommitter {
  private final OutFolder out;
  private final WriterLock lock;
  private DeltaTable enriched;
  private DeltaTable rejected;
  private volatile CommitRecord record;

  private TableCommitter(
      OutFolder out,
      WriterLock lock,
      DeltaTable enriched,
      DeltaTable rejected,
      CommitRecord record) {
    this.out = out;
    this.lock = lock;
    this.enriched = enriched;
    this.rejected = rejected;
    this.record = record;
  }

  /** Empty if the folder holds no tables yet. */
  public static Optional<TableCommitter> recover(OutFolder out, WriterLock lock)
      throws IOException {
    lock.requireHeld();
    Optional<PinnedTables.Opened> found = PinnedTables.open(out);
    if (found.isEmpty()) {
      return Optional.empty();
    }
    PinnedTables pinned = found.get().pinned();
    if (!pinned.tampering().isEmpty()) {
      throw new RefusedException("%s", pinned.tampering().get(0));
    }
    requirePresent(pinned.enriched());
    requirePresent(pinned.rejected());
    deleteUncommitted(pinned.enriched(), pinned.record());
    // A later version names the files of the unfinished step, and may have readers even once it is
    // undone. They expire as other removed files do.
    if (found.get().rejected().version() == pinned.record().rejectedVersion()) {
      deleteUncommitted(pinned.rejected(), pinned.record());
    }
    TableCommitter committer =
        new TableCommitter(
            out, lock, found.get().enriched(), found.get().rejected(), pinned.record());
    TableChange undo = TableChange.between(committer.rejected.files(), pinned.rejected().files());
    if (!undo.isEmpty()) {
      committer.commit(undo, TableChange.NONE, committer.state(), point -> {});
    } else if (HighWaterMark.read(out) < pinned.record().sequence()) {
      HighWaterMark.write(out, lock, pinned.record().sequence());
    }
    return Optional.of(committer);
  }

  /** The snapshot must have been stored. */
  public static TableCommitter create(
      OutFolder out, WriterLock lock, DimensionSnapshot snapshot, CommittedState state)
      throws IOException {
    Optional<DeltaTable> leftByCrash = DeltaTable.open(out, out.rejected());
    if (leftByCrash.filter(table -> !table.files().isEmpty()).isPresent()) {
      throw new RefusedException(
          "%s holds a Delta table named rejected that Kiosko did not write. Choose another --out.",
          out);
    }
    DeltaTable rejected =
        leftByCrash.isPresent()
            ? leftByCrash.get()
            : DeltaTable.create(out, out.rejected(), Columns.REJECTED, null);
    CommitRecord record = new CommitRecord(0, 0, 0, System.currentTimeMillis(), state);
    return new TableCommitter(
        out,
        lock,
        DeltaTable.create(out, out.enriched(), Columns.enriched(snapshot), record.toNote()),
        rejected,
        record);
  }

  public CommitRecord record() {
    return record;
  }

  public CommittedState state() {
    return record.state();
  }

  public long nextSequence() {
    return record.sequence() + 1;
  }

  public TableFiles files(Table table) {
    return TableFiles.of(delta(table));
  }

  /** A step that changes one table, and nothing of the job's state. */
  public void commit(Table table, TableChange change, Consumer<CommitPoint> reached)
      throws IOException {
    commit(
        table == Table.REJECTED ? change : TableChange.NONE,
        table == Table.ENRICHED ? change : TableChange.NONE,
        state(),
        reached);
  }

  public void commit(
      TableChange toRejected,
      TableChange toEnriched,
      CommittedState state,
      Consumer<CommitPoint> reached)
      throws IOException {
    lock.requireHeld();
    if (!toRejected.isEmpty()) {
      rejected = rejected.commit(toRejected, null);
    }
    reached.accept(CommitPoint.REJECTED_COMMITTED);
    CommitRecord next =
        new CommitRecord(
            nextSequence(),
            enriched.version() + 1,
            rejected.version(),
            System.currentTimeMillis(),
            state);
    enriched = enriched.commit(toEnriched, next.toNote());
    record = next;
    reached.accept(CommitPoint.ENRICHED_COMMITTED);
    HighWaterMark.write(out, lock, next.sequence());
  }

  public boolean isCheckpointDue(Table table) {
    return delta(table).isCheckpointDue();
  }

  /** Read from the log, so any thread may call it. */
  public DeltaTable latest(Table table) {
    return DeltaTable.open(out, table == Table.ENRICHED ? out.enriched() : out.rejected())
        .orElseThrow();
  }

  /**
   * Writes a checkpoint of the table's latest version; any thread may call it. False if no commit
   * record names that version yet: a checkpoint drops old log entries, and recovery needs the
   * version that is named.
   */
  public boolean checkpoint(Table table) throws IOException {
    DeltaTable latest = latest(table);
    if (table == Table.REJECTED && latest.version() > record.rejectedVersion()) {
      return false;
    }
    if (latest.isCheckpointDue()) {
      latest.writeCheckpoint();
    }
    return true;
  }

  /** Lets go of the log entries that a checkpoint has replaced. */
  public void reload(Table table) {
    if (table == Table.ENRICHED) {
      enriched = enriched.reloaded();
    } else {
      rejected = rejected.reloaded();
    }
  }

  private DeltaTable delta(Table table) {
    return table == Table.ENRICHED ? enriched : rejected;
  }

  private static void requirePresent(TableFiles table) {
    List<DataFile> gone = table.missing();
    if (!gone.isEmpty()) {
      throw new RefusedException(
          "A file of the table is gone: %s. Restore it from a backup, or start again with an empty --out.",
          table.pathOf(gone.get(0)));
    }
  }

  /** Frees the space that an unfinished step took. */
  private static void deleteUncommitted(TableFiles table, CommitRecord last) throws IOException {
    OutFolder out = table.out();
    // A folder's lock shows that no other job is about to commit one of these. A lease does not, so
    // an object store keeps them until a vacuum.
    for (FileStatus file : out.isLocal() ? table.list() : List.<FileStatus>of()) {
      if (DataFile.sequenceIn(file.getPath().getName()).orElse(0) > last.sequence()) {
        out.files().delete(file.getPath(), false);
      }
    }
  }
}
