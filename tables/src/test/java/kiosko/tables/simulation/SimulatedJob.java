package kiosko.tables.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.partitioningBy;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Joiner;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.KioskoException;
import kiosko.core.kafka.Offsets;
import kiosko.core.time.StopSignal;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommitRecord;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.PendingRetry;
import kiosko.tables.commit.Table;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.current.CurrentFollower;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.index.IdIndex;
import kiosko.tables.index.IdSet;
import kiosko.tables.maintenance.TableMaintenance;
import kiosko.tables.publish.OutputRecord;
import kiosko.tables.publish.Publisher;
import kiosko.tables.publish.RowPosition;
import kiosko.tables.storage.OutFolder;
import kiosko.tables.storage.WriterLock;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Drives the real lock, commit, recovery, index, maintenance and follower code as the streaming job
 * does. A record is just its offset, and a data file is a list of offsets.
 */
final class SimulatedJob {
  private static final StructType COLUMNS =
      new StructType().add(Columns.OFFSET, DataTypes.LongType);

  private final Simulation simulation;
  private final SimulatedProcess process;
  private final OutFolder out;
  private final SplittableRandom random;
  private IdIndex index;

  SimulatedJob(Simulation simulation, SimulatedProcess process) {
    this.simulation = simulation;
    this.process = process;
    this.out = new OutFolder(new MemoryStorage(simulation, process));
    this.random = simulation.random;
  }

  /** Commits batches for as long as {@code goOn} says so, and recovers from every failure. */
  void run(BooleanSupplier goOn) {
    try (WriterLock lock = out.lock()) {
      for (boolean rebuilds = false; rebuilds || goOn.getAsBoolean(); ) {
        try {
          stream(TableCommitter.recover(out, lock).orElseGet(() -> create(lock)), lock, goOn);
          return;
        } catch (IOException | RuntimeException e) {
          // The real job ends on a failure that has a message for the user.
          KioskoException.within(e)
              .ifPresent(
                  known -> {
                    throw known;
                  });
          rebuilds = Causes.reason(e).matches("the index's file .* is damaged");
          if (rebuilds) {
            simulation.log(process + " found the index damaged");
            continue;
          }
          simulation.requireExplained(process, e);
        }
      }
    } catch (KioskoException e) {
      simulation.requireExplained(process, e);
    }
  }

  private TableCommitter create(WriterLock lock) {
    Offsets start = Offsets.of(Map.of(0, 0L));
    ConsumedOffsets consumed =
        new ConsumedOffsets("orders", "id", "earliest", start, start, List.of());
    return TableCommitter.create(
        out,
        lock,
        COLUMNS,
        new CommittedState(
            consumed, 1, Counts.ZERO, DuplicateWindow.empty(simulation.window), PendingRetry.NONE));
  }

  private void stream(TableCommitter tables, WriterLock lock, BooleanSupplier goOn)
      throws IOException {
    TableMaintenance.Listener listener =
        new TableMaintenance.Listener() {
          @Override
          public void compacted(Table table, int files) {
            simulation.log(process + " compacted " + table.label());
          }

          @Override
          public void notice(String message) {
            simulation.requireExplained(process, message);
          }
        };
    index =
        new IdIndex(
            tables,
            lock,
            new IdIndex.Settings(simulation.indexDamage.copies, 10, false),
            process,
            notice -> simulation.log(process + " said: " + notice));
    try (IdIndex ids = index;
        TableMaintenance maintenance =
            new TableMaintenance(tables, this::compact, process, listener);
        CurrentFollower follower =
            simulation.hasVersions
                ? new CurrentFollower(
                    tables,
                    lock,
                    COLUMNS,
                    this::fold,
                    notice -> simulation.requireExplained(process, notice))
                : null;
        Publisher publisher =
            simulation.publishes
                ? new Publisher(
                    tables,
                    lock,
                    simulation.topic.connect(new MemoryStorage(simulation, process)),
                    this::readRows,
                    new Publisher.Sizes(30, 12),
                    notice -> simulation.requireExplained(process, notice))
                : null) {
      ids.load(this::loadIds, 0);
      do {
        requireIds(tables);
        if (random.nextInt(6) == 0) {
          retryRejected(tables);
        } else {
          commitBatch(tables);
        }
        maintenance.advance();
        if (process.isFaulty()) {
          simulation.indexDamage.perhapsStrike();
        }
        process.idle(simulation.gapBetweenBatches());
      } while (goOn.getAsBoolean());
      if (follower != null) {
        follower.finish(new StopSignal());
      }
      maintenance.finish(new StopSignal());
      if (publisher != null) {
        publisher.finish(new StopSignal());
      }
      requireIds(tables);
      ids.finish();
    }
  }

  private void loadIds(long first, long last, IdIndex.Sink ids) throws IOException {
    for (long offset : simulation.guarantee.enrichedIn(first, last)) {
      ids.add(fingerprint(offset), 0, (int) offset);
    }
  }

  /** The index has each enriched offset of the window, and no other. */
  private void requireIds(TableCommitter tables) {
    List<Long> found =
        LongStream.range(0, tables.state().consumed().end().at(0) + 40)
            .filter(offset -> index.ids().get(fingerprint(offset), 0) != IdSet.ABSENT)
            .boxed()
            .toList();
    Set<Long> remembered =
        simulation.guarantee.enrichedIn(
            tables.state().window().generations().get(0).firstSequence(),
            tables.record().sequence());
    simulation.require(
        () -> assertThat(found).as("the index's ids").isEqualTo(List.copyOf(remembered)));
  }

  private static long fingerprint(long offset) {
    return new SplittableRandom(offset).nextLong();
  }

  private void commitBatch(TableCommitter tables) throws IOException {
    long from = tables.state().consumed().end().at(0);
    long until = from + 1 + random.nextInt(40);
    commit(tables, LongStream.range(from, until).boxed().toList(), List.of(), until);
  }

  /** As after a change of dimensions, some files of {@code rejected} are replaced. */
  private void retryRejected(TableCommitter tables) throws IOException {
    TableFiles all = tables.files(Table.REJECTED);
    TableFiles retried =
        all.only(
            all.files().stream()
                .sorted(comparing(DataFile::path))
                .filter(file -> random.nextBoolean())
                .toList());
    commit(tables, read(retried), retried.files(), tables.state().consumed().end().at(0));
  }

  /** Chance decides where a record goes, so that a second attempt never repeats the first. */
  private void commit(TableCommitter tables, List<Long> records, List<DataFile> replaced, long end)
      throws IOException {
    double rejectedShare = random.nextInt(3) * 0.3;
    Map<Boolean, List<Long>> isRejected =
        records.stream().collect(partitioningBy(record -> random.nextDouble() < rejectedShare));
    for (long offset : isRejected.get(false)) {
      long unused = index.ids().putIfAbsent(fingerprint(offset), 0, (int) offset);
    }
    List<DataFile> enriched =
        write(out.enriched(), isRejected.get(false), tables.nextSequence(), simulation.rowsPerFile);
    List<DataFile> rejected =
        write(out.rejected(), isRejected.get(true), tables.nextSequence(), simulation.rowsPerFile);
    CommittedState before = tables.state();
    Counts counts =
        new Counts(
            DataFile.rowsIn(enriched),
            0,
            DataFile.rowsIn(rejected) - DataFile.rowsIn(replaced),
            0,
            0);
    tables.commit(
        TableChange.replace(replaced, rejected),
        TableChange.append(enriched),
        new CommittedState(
            before.consumed().reaching(Offsets.of(Map.of(0, end))),
            1,
            before.counts().plus(counts),
            before.window().after(tables.nextSequence(), counts.enriched()),
            PendingRetry.NONE),
        point -> {});
    index.committed();
  }

  private TableChange compact(
      Table table, TableFiles small, long sequence, BooleanSupplier abandoned) throws IOException {
    return TableChange.rewrite(
        small.files(), write(small.table(), read(small), sequence, Integer.MAX_VALUE));
  }

  /** Keeps the files that hold no outdated order, as the real fold does. */
  private CurrentFollower.Step fold(CurrentFollower.Input input) throws IOException {
    Set<Long> highest = Guarantee.highestVersions(read(input.enriched()));
    List<DataFile> outdated = new ArrayList<>();
    for (DataFile file : input.current().files()) {
      List<Long> held = read(input.current().only(List.of(file)));
      if (highest.containsAll(held)) {
        held.forEach(highest::remove);
      } else {
        outdated.add(file);
      }
    }
    return new CurrentFollower.Step(
        TableChange.replace(
            outdated, write(out.current(), List.copyOf(highest), input.fileNumber(), 2)),
        input.last().sequence(),
        input.enriched().rows() - input.from().enrichedRows());
  }

  private Publisher.Step readRows(TableFiles files, CommitRecord last, RowPosition after, long upTo)
      throws IOException {
    List<OutputRecord> records =
        read(files).stream()
            .map(simulation.topic::positionOf)
            .filter(row -> row.follows(after) && row.sequence() <= upTo)
            .sorted()
            .map(row -> new OutputRecord(row, null, new byte[1]))
            .toList();
    return new Publisher.Step(records.size(), records.iterator());
  }

  private List<Long> read(TableFiles table) throws IOException {
    List<Long> records = new ArrayList<>();
    for (DataFile file : table.files()) {
      try (InputStream bytes = out.storage().open(table.pathOf(file))) {
        records.addAll(Guarantee.offsetsIn(bytes.readAllBytes()));
      }
    }
    return records;
  }

  private List<DataFile> write(Path table, List<Long> records, long sequence, int rowsPerFile)
      throws IOException {
    List<DataFile> written = new ArrayList<>();
    for (List<Long> rows : Lists.partition(records, rowsPerFile)) {
      String name =
          format("part-%010d-%s.parquet", sequence, new UUID(random.nextLong(), random.nextLong()));
      byte[] content = Joiner.on(' ').join(rows).getBytes(UTF_8);
      out.storage().createNew(new Path(table, name), content);
      written.add(
          new DataFile(name, content.length, rows.size(), "{\"numRecords\":" + rows.size() + "}"));
    }
    return written;
  }
}
