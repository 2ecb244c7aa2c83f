package kiosko.tests.tables;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.delta.Vacuum;
import kiosko.tables.ledger.Counts;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class VacuumTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void onlyKioskosOwnOldFilesThatNoKeptVersionNamesAreDeleted() throws IOException {
    shop.send(order("a"), orderAt("b", "S09"), garbage());
    shop.enrich();
    Path replaced = parquetFiles().get(0);
    shop.addStore("S09");
    shop.enrich();
    Path orphan = plant("part-0000000001-" + UUID.randomUUID() + ".parquet");
    Path ofALaterStep = plant("part-0000000009-" + UUID.randomUUID() + ".parquet");
    Path theirs = plant("theirs.parquet");
    for (Path file : parquetFiles()) {
      Files.setLastModifiedTime(file, java.nio.file.attribute.FileTime.fromMillis(0));
    }
    Path young = plant("part-0000000001-" + UUID.randomUUID() + ".parquet");

    vacuum();
    assertThat(orphan).doesNotExist();
    assertThat(parquetFiles()).contains(replaced, ofALaterStep, theirs, young).hasSize(5);

    TestSpark.onDelta(
        shop.rejected,
        "ALTER TABLE %s SET TBLPROPERTIES (delta.deletedFileRetentionDuration = 'interval 0 seconds')");
    vacuum();
    assertThat(parquetFiles())
        .doesNotContain(replaced, young)
        .contains(ofALaterStep, theirs)
        .hasSize(3);
    shop.assertBalanced(new Counts(2, 1, 0, 0, 0));
  }

  private void vacuum() throws IOException {
    DeltaTable table = DeltaTable.open(shop.out, shop.out.rejected()).orElseThrow();
    table.writeCheckpoint();
    Vacuum.run(table, 3);
  }

  private Path plant(String name) {
    return Project.write(shop.rejected.resolve(name), "not committed");
  }

  private List<Path> parquetFiles() throws IOException {
    try (Stream<Path> files = Files.list(shop.rejected)) {
      return files.filter(file -> file.toString().endsWith(".parquet")).toList();
    }
  }
}
