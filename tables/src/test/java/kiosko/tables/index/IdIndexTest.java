package kiosko.tables.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import kiosko.core.kafka.Offsets;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.CommittedState;
import kiosko.tables.commit.ConsumedOffsets;
import kiosko.tables.commit.DuplicateWindow;
import kiosko.tables.commit.PendingRetry;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.delta.TableChange;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Project;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.Test;

/** The index on real files, beside tables whose commits have no rows: a list stands for those. */
class IdIndexTest {
  private record Stored(long sequence, int id, int content) {}

  private final Path folder = Project.scratch("index");
  private final OutFolder out = OutFolder.local(folder);
  private final List<Stored> table = new ArrayList<>();
  private final List<String> notices = new ArrayList<>();
  private TableCommitter tables;
  private long rowsRead;

  @Property(seed = "1", tries = 12)
  void itHoldsTheWindowThroughFlushesMergesAndRestarts(@ForAll long seed) throws IOException {
    new IdIndexTest().runRandomly(new Random(seed));
  }

  private void runRandomly(Random random) throws IOException {
    create(random.nextBoolean() ? DuplicateWindow.UNLIMITED : 1 + random.nextInt(3000));
    for (int start = 0; start < 4; start++) {
      try (IdIndex index = open(false)) {
        for (int commit = 0; commit < 6; commit++) {
          commit(index, random.nextInt(400));
          requireWindow(index);
        }
        if (random.nextBoolean()) {
          index.finish();
        }
      }
    }
    assertThat(notices).isEmpty();
  }

  @Test
  void aStartReadsOnlyTheRowsThatWereNotFlushed() throws IOException {
    create(DuplicateWindow.UNLIMITED);
    try (IdIndex index = open(false)) {
      for (int commit = 0; commit < 20; commit++) {
        commit(index, 100);
      }
      index.finish();
    }
    assertThat(runs()).hasSizeLessThan(6);
    try (IdIndex killed = open(false)) {
      commit(killed, 7);
    }
    assertThat(rowsRead).isZero();

    try (IdIndex index = open(false)) {
      requireWindow(index);
    }
    assertThat(rowsRead).isEqualTo(7);
  }

  @Test
  void noDamagedByteIsBelieved() throws IOException {
    create(DuplicateWindow.UNLIMITED);
    try (IdIndex index = open(false)) {
      commit(index, 30);
      index.finish();
    }
    for (int place = 0; place < Files.size(runs().get(0)); place += 3) {
      byte[] bytes = Files.readAllBytes(runs().get(0));
      bytes[place] ^= (byte) (1 << place % 8);
      Files.write(runs().get(0), bytes);

      try (IdIndex index = open(false)) {
        assertThatThrownBy(() -> requireWindow(index))
            .as("byte %d", place)
            .hasMessageContaining("is damaged");
      }
      try (IdIndex index = open(false)) {
        requireWindow(index);
      }
    }
  }

  @Test
  void onlyTheCommitsFromALostRunOnAreReadAgain() throws IOException {
    create(DuplicateWindow.UNLIMITED);
    try (IdIndex index = open(false)) {
      for (int size : List.of(1000, 110, 100)) {
        commit(index, size);
      }
      index.finish();
    }
    Files.write(runs().get(1), new byte[10]);

    try (IdIndex index = open(false)) {
      requireWindow(index);
    }

    assertThat(rowsRead).isEqualTo(210);
    assertThat(notices).singleElement().asString().contains("missing or damaged");
  }

  @Test
  void theItemsOfAnOrderAddUpFromSeveralRuns() throws IOException {
    create(DuplicateWindow.UNLIMITED);
    for (int item = 1; item <= 7; item++) {
      for (int id = 0; id < 90; id++) {
        table.add(new Stored(1, id, item - id));
      }
    }
    commitOrders(90);

    try (IdIndex index = open(true)) {
      for (int id = 0; id < 90; id++) {
        assertThat((int) index.ids().get(high(id), id)).isEqualTo(28 - 7 * id);
      }
    }
  }

  private void create(long window) {
    ConsumedOffsets consumed =
        new ConsumedOffsets("t", "id", "earliest", Offsets.NONE, Offsets.NONE, List.of());
    TableCommitter.create(
        out,
        () -> {},
        Columns.REJECTED,
        new CommittedState(
            consumed, 1, Counts.ZERO, DuplicateWindow.empty(window), PendingRetry.NONE));
    tables = Uncheck.get(() -> TableCommitter.recover(out, () -> {})).orElseThrow();
  }

  private IdIndex open(boolean sumsContent) throws IOException {
    IdIndex index =
        new IdIndex(
            tables,
            () -> {},
            new IdIndex.Settings(folder, 100, sumsContent),
            Runnable::run,
            notices::add);
    index.load(
        (first, last, ids) -> {
          for (Stored row : table) {
            if (first <= row.sequence && row.sequence <= last) {
              rowsRead++;
              ids.add(high(row.id), row.id, row.content);
            }
          }
        },
        0);
    return index;
  }

  private void commit(IdIndex index, int orders) throws IOException {
    for (int i = 0; i < orders; i++) {
      Stored row = new Stored(tables.nextSequence(), table.size(), -table.size());
      assertThat(index.ids().putIfAbsent(high(row.id), row.id, row.content))
          .isEqualTo(IdSet.ABSENT);
      table.add(row);
    }
    commitOrders(orders);
    index.committed();
  }

  private void commitOrders(int orders) throws IOException {
    tables.commit(
        TableChange.NONE,
        TableChange.NONE,
        tables.state().with(tables.state().window().after(tables.nextSequence(), orders)),
        point -> {});
  }

  private void requireWindow(IdIndex index) {
    DuplicateWindow window = tables.state().window();
    assertThat(table.stream().map(row -> index.ids().get(high(row.id), row.id)).toList())
        .isEqualTo(
            table.stream()
                .map(
                    row ->
                        window.generationOf(row.sequence).isPresent()
                            ? Integer.toUnsignedLong(row.content)
                            : IdSet.ABSENT)
                .toList());
  }

  /** Pairs of ids share their first 64 bits, so the last 32 must tell them apart. */
  private static long high(int id) {
    return new SplittableRandom(id / 2).nextLong();
  }

  private List<Path> runs() throws IOException {
    try (Stream<Path> files = Files.list(folder.resolve("_kiosko/index"))) {
      return files.filter(file -> file.toString().endsWith(".ids")).sorted().toList();
    }
  }
}
