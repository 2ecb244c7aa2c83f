package kiosko.tables.current;

import static java.util.Comparator.comparingLong;
import static org.apache.spark.sql.functions.col;

import com.google.common.collect.ObjectArrays;
import com.google.common.io.Closer;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import kiosko.core.memory.MemoryBudget;
import kiosko.schemas.pipeline.Pipeline;
import kiosko.spark.row.InternalRows;
import kiosko.spark.row.OrderRows;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitSpan;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.DataFileWriter;
import kiosko.tables.delta.FileLayout;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.snapshot.DimensionSnapshot;
import kiosko.tables.snapshot.SnapshotStore;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * Folds changes into {@code current}, on the driver, where it takes no task slot from the stream
 * and shuffles nothing. Only the files that hold an outdated order are written again.
 *
 * <p>An order's rows are always in one file, so the search, which takes the newest files first,
 * ends once it has found each changed order. One that is in no file may have been deleted, by a
 * version that only {@code enriched} has.
 */
public final class VersionFold implements CurrentFollower.Fold, AutoCloseable {
  /**
   * How much it takes on at once.
   *
   * @param stepRows about the most rows of {@code enriched} in one step, whose ids must fit in
   *     memory
   * @param fileRows about the most rows in a file. A change to one of them rewrites all
   */
  public record Sizes(long stepRows, long fileRows) {
    private static final int BYTES_PER_CHANGE = 160;

    public static Sizes within(MemoryBudget memory) {
      return new Sizes(Math.min(2_000_000, memory.forMaintenance() / BYTES_PER_CHANGE), 200_000);
    }
  }

  private static final int SMALL_FILE_DIVISOR = 4;
  private static final int MAX_SMALL_FILES = 8;
  private static final int RECENT_FILES = 10;

  private final SparkSession spark;
  private final Sizes sizes;
  private final IdsByFile currentIds = new IdsByFile();
  private final IdsByFile deletedIds = new IdsByFile();

  public VersionFold(SparkSession spark, Sizes sizes) {
    this.spark = spark;
    this.sizes = sizes;
  }

  @Override
  public CurrentFollower.Step apply(CurrentFollower.Input input) throws IOException {
    currentIds.retain(input.current());
    deletedIds.retain(input.enriched());
    return new Pass(input).run();
  }

  /** No step may be in flight. */
  @Override
  public void close() {
    currentIds.close();
    deletedIds.close();
  }

  /** One step. */
  private final class Pass {
    private final CurrentFollower.Input input;
    private final DimensionSnapshot snapshot;
    private final Pipeline pipeline;
    private final FileLayout layout;
    private final List<CommitSpan> spans;
    private final long to;
    private final OrderKey key;
    private final Winners winners;
    private final List<DataFile> written = new ArrayList<>();

    Pass(CurrentFollower.Input input) {
      OutFolder out = input.current().out();
      this.snapshot =
          new SnapshotStore(out).readWithoutRows(input.last().state().dimensionsVersion());
      this.input = input;
      this.pipeline = snapshot.pipeline();
      this.layout = Columns.enrichedLayout(out, snapshot).in(out.current());
      this.spans = CommitSpan.ofChanges(input.enriched(), input.last());
      this.to = CommitSpan.endOfStep(spans, input.from().sequence(), input.limit(), sizes.stepRows);
      this.key = new OrderKey(pipeline, layout.columns());
      this.winners = new Winners(key);
    }

    CurrentFollower.Step run() throws IOException {
      Dataset<Row> changes =
          read(enrichedBetween(input.from().sequence(), to))
              .where(Columns.changedBetween(snapshot, input.from().sequence(), to));
      forEachKey(OrderRows.firstOf(changes, pipeline), winners::add);
      List<DataFile> replaced = withSmallFiles(outdatedFiles());
      challengeWithDeletions();
      for (List<DataFile> some : DataFile.inGroups(replaced, sizes.fileRows)) {
        copyWinners(read(input.current().only(some)), 1, true);
      }
      long changedRows =
          Math.min(
              sizes.stepRows,
              DataFile.rowsIn(enrichedBetween(input.from().sequence(), to).files()));
      long rows = copyWinners(changes, (int) (1 + changedRows / sizes.fileRows), false);
      return new CurrentFollower.Step(
          TableChange.replace(replaced, written).withColumns(layout.columns()), to, rows);
    }

    private List<DataFile> outdatedFiles() throws IOException {
      long[] changed = winners.sortedHashes();
      List<DataFile> outdated = new ArrayList<>();
      List<CommitSpan> newestFirst =
          CommitSpan.of(input.current(), to).stream()
              .sorted(comparingLong(CommitSpan::last).reversed())
              .toList();
      for (int i = 0; i < newestFirst.size() && !winners.areAllFound(); i++) {
        DataFile file = newestFirst.get(i).file();
        TableFiles one = input.current().only(List.of(file));
        throwIfAbandoned();
        // The newest files mostly suffice. Past them, one scan of all is far quicker than one each.
        currentIds.load(i == RECENT_FILES ? input.current() : one, key, this::readOrders);
        if (currentIds.mayHoldAny(file, changed)) {
          AtomicBoolean outranked = new AtomicBoolean();
          forEachKey(
              readOrders(one),
              () -> {
                if (winners.challenge()) {
                  outranked.set(true);
                }
              });
          if (outranked.get()) {
            outdated.add(file);
          }
        }
      }
      return outdated;
    }

    private void challengeWithDeletions() throws IOException {
      long[] wanted = winners.sortedHashesOfNew();
      TableFiles earlier = enrichedBetween(-1, input.from().sequence());
      if (wanted.length > 0) {
        deletedIds.load(earlier, key, this::readDeletions);
        TableFiles likely =
            earlier.only(
                earlier.files().stream()
                    .filter(file -> deletedIds.mayHoldAny(file, wanted))
                    .toList());
        forEachKey(
            readDeletions(likely).where(col(Columns.SEQUENCE).leq(input.from().sequence())),
            winners::challenge);
      }
    }

    private List<DataFile> withSmallFiles(List<DataFile> outdated) {
      List<DataFile> small =
          input.current().files().stream()
              .filter(file -> file.rows() < sizes.fileRows / SMALL_FILE_DIVISOR)
              .toList();
      return small.size() < MAX_SMALL_FILES
          ? outdated
          : Stream.concat(outdated.stream(), small.stream()).distinct().toList();
    }

    /**
     * Writes the rows that belong in {@code current} to that many files, and returns how many it
     * has read.
     */
    @CanIgnoreReturnValue
    private long copyWinners(Dataset<Row> rows, int files, boolean areStored) throws IOException {
      int width = layout.columns().size();
      LongAdder read = new LongAdder();
      try (Closer open = Closer.create()) {
        List<NewFile> targets =
            Stream.generate(() -> open.register(new NewFile(layout.newFile(input.fileNumber()))))
                .limit(files)
                .toList();
        InternalRows.readHere(
            rows.select(ObjectArrays.concat(col("*"), key.columns())),
            row -> {
              throwIfAbandoned();
              read.increment();
              key.set(row, width);
              int order = winners.order();
              if (winners.keeps(order, areStored)) {
                targets
                    .get(files == 1 ? 0 : (int) ((long) order * files / winners.size()))
                    .write(row, key.idHash());
              }
              return true;
            });
        for (NewFile target : targets) {
          target.finish().ifPresent(written::add);
        }
      }
      return read.sum();
    }

    private void forEachKey(Dataset<Row> rows, Runnable action) throws IOException {
      InternalRows.readHere(
          rows.select(key.columns()),
          row -> {
            throwIfAbandoned();
            key.set(row, 0);
            action.run();
            return true;
          });
    }

    private TableFiles enrichedBetween(long after, long upTo) {
      return input.enriched().only(CommitSpan.filesBetween(spans, after, upTo));
    }

    private Dataset<Row> read(TableFiles files) {
      return files.read(spark, layout.columns());
    }

    private Dataset<Row> readOrders(TableFiles files) {
      return OrderRows.firstOf(read(files), pipeline);
    }

    private Dataset<Row> readDeletions(TableFiles files) {
      return read(files).where(col(Pipeline.DELETED));
    }

    /** The files that the step has already written are left to the vacuum. */
    private void throwIfAbandoned() {
      if (input.abandoned().getAsBoolean()) {
        throw new CancellationException();
      }
    }
  }

  /** A file of {@code current} that is being written, with its ids. */
  private final class NewFile implements Closeable {
    private final DataFileWriter writer;
    private final LongStream.Builder ids = LongStream.builder();
    private @Nullable Long lastId;

    NewFile(DataFileWriter writer) {
      this.writer = writer;
    }

    void write(InternalRow row, long id) throws IOException {
      writer.write(row);
      if (lastId == null || lastId != id) {
        ids.add(id);
        lastId = id;
      }
    }

    Optional<DataFile> finish() throws IOException {
      Optional<DataFile> file = writer.finish();
      file.ifPresent(finished -> currentIds.put(finished, ids.build()));
      return file;
    }

    @Override
    public void close() throws IOException {
      writer.close();
    }
  }
}
