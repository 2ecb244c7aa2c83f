package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OtherWritersTest {
  @AutoClose private final Shop shop = new Shop();

  @BeforeEach
  void commitTwice() {
    shop.send(order("a"), garbage(), order("b"), orderAt("c", "S09"));
    shop.enrich(run -> run.batchRecords = 2);
  }

  @Test
  @Tag("slow")
  void optimizeAndVacuumWhileTheJobIsStoppedAreFine() {
    for (Path table : List.of(shop.enriched, shop.rejected)) {
      TestSpark.onDelta(table, "OPTIMIZE %s");
      TestSpark.onDelta(table, "VACUUM %s RETAIN 0 HOURS");
    }
    assertThat(PinnedTables.require(shop.out).enriched().files()).hasSize(1);
    shop.addStore("S09");
    shop.send(order("a"));
    shop.enrich();

    shop.assertVerified(new Counts(3, 1, 0, 1, 0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"enriched", "rejected"})
  @Tag("slow")
  void aChangeOfRowsIsRefusedUntilItIsUndoneAsTheMessageSays(String name) {
    Path table = shop.enriched.resolveSibling(name);
    TestSpark.onDelta(table, "DELETE FROM %s WHERE kafka_offset < 2");

    assertThatThrownBy(shop::enrich)
        .isInstanceOf(RefusedException.class)
        .hasMessageContaining(
            "Another writer changed the rows of "
                + name
                + " in its version 3. RESTORE the table to version 2");
    assertThat(shop.verify().missing()).isEqualTo(1);

    TestSpark.onDelta(table, "RESTORE TABLE %s TO VERSION AS OF 2");
    shop.send(order("d"), garbage());
    assertThat(shop.enrich()).isEqualTo(new Counts(3, 2, 1, 0, 0));
  }

  @Test
  void aWriteUnderARunningJobStopsIt() {
    shop.send(order("d"));
    shop.startJob();
    shop.awaitCounts(new Counts(3, 1, 1, 0, 0));
    TestSpark.onDelta(shop.enriched, "INSERT INTO %s SELECT * FROM %s LIMIT 1");
    shop.send(order("e"));

    assertThatThrownBy(() -> shop.await(() -> false))
        .hasMessageContaining("Another writer changed the rows of enriched");
  }

  @ParameterizedTest
  @CsvSource({
    "enriched, The table enriched is gone",
    "rejected, The table rejected is gone",
    "enriched/_delta_log/00000000000000000002.json, rolled back from commit 2 to commit 1",
    "rejected/_delta_log/00000000000000000002.json, rolled back from version 2 to 1",
    "_kiosko/snapshots, Cannot read the dimension snapshot"
  })
  void aDeletedOrRolledBackTableIsRefused(String deleted, String message) {
    Project.delete(shop.enriched.resolveSibling(deleted));

    assertThatThrownBy(shop::enrich)
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll(message, "Restore it");
  }

  @Test
  void aRollbackThatTheUserAcceptsIsReadAgainFromTheTopic() {
    Project.delete(shop.enriched.resolve("_delta_log/00000000000000000002.json"));
    Project.delete(shop.enriched.resolveSibling("_kiosko/last-sequence"));
    shop.enrich();

    shop.assertVerified(new Counts(2, 1, 1, 0, 0));
  }
}
