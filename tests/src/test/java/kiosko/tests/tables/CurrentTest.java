package kiosko.tests.tables;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.toMap;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.BinaryOperator;
import kiosko.core.time.StopSignal;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.Columns;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.commit.TableCommitter;
import kiosko.tables.current.CurrentFollower;
import kiosko.tables.current.VersionFold;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.storage.WriterLock;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CurrentTest {
  private static final String PIPELINE =
      "format: json\nfields: {id: int, v: int, gone: boolean}\nitems: {from: lines, fields: {n: int}}\nid: id\nversion: v\ndeleted: gone\n";

  @AutoClose private final Shop shop = new Shop(1);

  /** Steps and files are so small that orders move between many of both. */
  @Test
  void foldsOfAnySizeLeaveEachOrdersHighestVersionInFewFiles() throws IOException {
    record Change(int id, int version, boolean gone, int items) {}
    Random random = new Random(1);
    List<Change> changes = new ArrayList<>();
    for (int id = 0; id < 40; id++) {
      for (int version = random.nextInt(4); version >= 0; version--) {
        changes.add(new Change(id, version, random.nextInt(4) == 0, random.nextInt(3)));
      }
    }
    Collections.shuffle(changes, random);
    shop.usePipeline(PIPELINE);
    shop.sendQuoted(
        changes.stream()
            .map(
                it ->
                    format(
                        "{'id': %d, 'v': %d, 'gone': %b, 'lines': %s}",
                        it.id, it.version, it.gone, Collections.nCopies(it.items, "{'n': 1}")))
            .toArray(String[]::new));
    shop.enrich(run -> run.batchRecords = 10);
    List<String> expected =
        changes.stream()
            .collect(
                toMap(Change::id, it -> it, BinaryOperator.maxBy(comparingInt(Change::version))))
            .values()
            .stream()
            .filter(it -> !it.gone)
            .flatMap(
                it -> Collections.nCopies(Math.max(1, it.items), it.id + "|" + it.version).stream())
            .toList();
    assertThat(shop.currentRows("id", "v")).containsExactlyInAnyOrderElementsOf(expected);

    shop.notices.clear();
    Project.delete(shop.current);
    try (WriterLock lock = shop.out.lock();
        CurrentFollower follower =
            new CurrentFollower(
                TableCommitter.recover(shop.out, lock).orElseThrow(),
                lock,
                Columns.enriched(PinnedTables.require(shop.out).snapshotWithoutRows()),
                new VersionFold(TestSpark.session(), new VersionFold.Sizes(25, 12)),
                shop.notices::add)) {
      follower.finish(new StopSignal());
    }

    assertThat(shop.notices).isEmpty();
    assertThat(DeltaTable.open(shop.out, shop.out.current()).orElseThrow().version())
        .isGreaterThan(4);
    assertThat(shop.currentRows("id", "v")).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(shop.verify().ok()).isTrue();
  }

  @Test
  void aTableThatAnotherWriterChangedFailsTheAuditAndIsBuiltAgain() {
    shop.usePipeline(PIPELINE);
    shop.sendQuoted("{'id': 1, 'v': 1, 'gone': false}", "{'id': 2, 'v': 1, 'gone': false}");
    shop.enrich();
    TestSpark.onDelta(shop.current, "DELETE FROM %s WHERE id = 1");

    assertThat(shop.verify().caveats().damage())
        .singleElement()
        .asString()
        .startsWith("Another writer has changed the table current");
    assertThat(Cli.call("report", "--out", shop.out).expect(2).err()).contains("Run enrich");
    shop.enrich();
    assertThat(shop.currentRows("id")).containsExactly("1", "2");
  }

  @Test
  void aTableThatCannotBeWrittenHoldsUpNoBatch() {
    shop.usePipeline(PIPELINE);
    shop.write("out/current", "a file in the folder's place");
    shop.sendQuoted("{'id': 1, 'v': 1, 'gone': false}");
    shop.startJob();

    shop.awaitCounts(new Counts(1, 0, 0, 0, 0));
    shop.awaitNotice("the table current falls behind");
  }
}
