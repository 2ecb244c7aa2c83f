package kiosko.tests.audit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.delta.DataFile;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.FaultyJob;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Partition 0 holds the old orders, and 1 the new ones, so that they are in different blocks. */
class IncrementalAuditTest {
  @AutoClose private final Shop shop = new Shop(2);

  @BeforeEach
  void passOnce() {
    shop.send(
        order("old"),
        order("old"),
        Orders.garbage(),
        null,
        orderAt("parked", "S09"),
        order("older"));
    shop.enrich();
    assertThat(shop.verify().ok()).isTrue();
  }

  @Test
  void itGivesTheCountsOfAFullAuditAndSaysWhatItDidNotRead() {
    shop.sendTo(1, order("new"), order("older"));
    shop.enrich();

    Cli.Result result =
        Cli.call(shop.command("verify", List.of("--incremental", "--json"), "--out", shop.out))
            .expect(0);

    ObjectNode json = (ObjectNode) result.json();
    assertThat(json.remove("not_read_again").get("records").asLong()).isEqualTo(6);
    assertThat(json)
        .isEqualTo(Cli.call(shop.command("verify", List.of("--json"), "--out", shop.out)).json());
    assertThat(Cli.call(shop.command("verify", List.of("--incremental"), "--out", shop.out)).out())
        .contains("PASS: 3 orders", "Not read again: 8 records that passed at commit 2");
  }

  @Test
  void itFindsANewCopyOfAnOldId() throws IOException {
    List<DataFile> old = PinnedTables.require(shop.out).enriched().files();
    shop.sendTo(1, order("new"));
    shop.enrich();
    FaultyJob.rewriteEnriched(
        shop, file -> !old.contains(file), rows -> rows.withColumn("order_id", lit("older")));
    // So that only its id can give the row away.
    TestKafka.deleteRecordsBefore(shop.topic, 1, 1);

    for (int audit = 0; audit < 2; audit++) {
      Verdict verdict = shop.verifyIncrementally();
      assertThat(List.of(verdict.doubled(), notRead(verdict))).containsExactly(1L, 6L);
    }
  }

  @Test
  void itReadsAgainTheOldRowsThatHaveMovedToAnotherFile() throws IOException {
    FaultyJob.rewriteEnriched(shop, rows -> rows);
    Verdict moved = shop.verifyIncrementally();
    assertThat(moved.ok()).isTrue();
    assertThat(notRead(moved)).isZero();

    FaultyJob.rewriteEnriched(shop, rows -> rows.withColumn("franchise_id", lit(8)));
    // Both rows, and the duplicate that no longer equals its row.
    assertThat(shop.verifyIncrementally().wrong()).isEqualTo(3);
  }

  @Test
  void itFollowsARetry() {
    shop.addStore("S09");
    shop.enrich();

    Verdict verdict = shop.verifyIncrementally();

    assertThat(verdict.ok()).isTrue();
    assertThat(verdict.counts()).isEqualTo(new Counts(3, 2, 0, 1, 0));
  }

  @Test
  void itFailsOnAnOldFileThatHasChangedEvenWithItsSizeAndTime() throws IOException {
    TestKafka.deleteRecordsBefore(shop.topic, 0, 6);
    Path file =
        shop.enriched.resolve(PinnedTables.require(shop.out).enriched().files().get(0).path());
    FileTime written = Files.getLastModifiedTime(file);
    // Only the writer's name changes, which no other check looks at.
    Files.writeString(
        file,
        Files.readString(file, ISO_8859_1).replace("parquet-mr version", "parquet-xx version"),
        ISO_8859_1);
    Files.setLastModifiedTime(file, written);

    Verdict verdict = shop.verifyIncrementally();

    assertThat(verdict.ok()).isFalse();
    assertThat(verdict.caveats().damage())
        .singleElement()
        .asString()
        .contains(file.getFileName() + " has changed");
  }

  @Test
  void aFullAuditThatFailsLeavesNoPassToGoOnFrom() throws IOException {
    FaultyJob.rewriteEnriched(shop, rows -> rows.withColumn("franchise_id", lit(8)));
    assertThat(shop.verify().ok()).isFalse();

    assertThat(shop.verifyIncrementally().notes())
        .anyMatch(note -> note.contains("no earlier pass"));
  }

  @Test
  void aDamagedRecordOfThePassMeansAFullAudit() {
    shop.write("out/_kiosko/last-pass.json.gz", "torn");

    Verdict verdict = shop.verifyIncrementally();

    assertThat(verdict.ok()).isTrue();
    assertThat(verdict.caveats().notReadAgain()).isNull();
    assertThat(notRead(shop.verifyIncrementally())).isEqualTo(6);
  }

  @Test
  void aLostSnapshotIsNoticedThoughNoNewRowNamesIt() throws IOException {
    shop.addStore("S10");
    shop.sendTo(1, order("new"));
    shop.enrich();
    assertThat(shop.verifyIncrementally().ok()).isTrue();
    Files.delete(shop.enriched.resolveSibling("_kiosko/snapshots/1.jsonl.gz"));

    assertThatThrownBy(shop::verifyIncrementally)
        .hasMessageContaining("Cannot read the dimension snapshot");
  }

  private static long notRead(Verdict verdict) {
    return verdict.caveats().notReadAgain().records();
  }
}
