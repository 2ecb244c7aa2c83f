package kiosko.tests.tables;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.commit.CommitPoint;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableCommitterTest {
  @AutoClose private final Shop shop = new Shop(1);

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReaderOfAVersionThatRecoveryUndoesKeepsItsFiles(boolean recoveryCrashedToo)
      throws IOException {
    shop.send(order("a"), garbage());
    shop.crashEnrichAt(CommitPoint.REJECTED_COMMITTED, 1);
    DeltaTable undone = DeltaTable.open(shop.out, shop.out.rejected()).orElseThrow();
    assertThat(undone.files()).hasSize(1);
    if (recoveryCrashedToo) {
      assertThat(undone.commit(TableChange.replace(undone.files(), List.of()), null).files())
          .isEmpty();
    }

    shop.enrich();
    shop.enrich();

    assertThat(TableFiles.of(undone).damaged()).isEmpty();
    assertThat(TestSpark.onDelta(shop.rejected, "SELECT reason FROM %s VERSION AS OF 1"))
        .hasSize(1);
    assertThat(TestSpark.onDelta(shop.rejected, "SELECT reason FROM %s")).hasSize(1);
    shop.assertVerified(new Counts(1, 1, 0, 0, 0));
  }

  @Test
  void aCopyOfTheFolderGoesOnElsewhereFromWhereItWasTakenAndVerifies() throws IOException {
    shop.send(order("a"), orderAt("b", "S09"), garbage());
    shop.enrich();
    DeltaTable.open(shop.out, shop.out.enriched()).orElseThrow().writeCheckpoint();
    Path copy = Project.scratch("backup").resolve("copy");
    new Cli(Path.of("cp"), shop.folder, Map.of(), "-R", "out", copy).finish().expect(0);
    shop.send(order("c"), order("a"));
    shop.enrich();
    Project.delete(shop.folder.resolve("out"));
    shop.addStore("S09");

    List<String> out = List.of("--out", copy.toString());
    Cli.call(shop.command("enrich", out, "--once")).expect(0);

    Cli.call(shop.command("verify", out)).expect(0);
    assertThat(PinnedTables.require(OutFolder.local(copy)).record().state().counts())
        .isEqualTo(new Counts(3, 1, 0, 1, 0));
  }
}
