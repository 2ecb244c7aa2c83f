package kiosko.tests.tables;

import static kiosko.core.text.Text.format;
import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Counts;
import kiosko.tables.delta.DataFile;
import kiosko.tables.delta.DeltaTable;
import kiosko.tables.delta.TableChange;
import kiosko.tables.delta.TableFiles;
import kiosko.tables.maintenance.Vacuum;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class VacuumTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void aRemovedFileStaysForTheWholeRetentionHoweverOldItIsAndHoweverManyCheckpointsFollow()
      throws IOException {
    shop.send(order("a"), orderAt("b", "S09"), garbage());
    shop.enrich();
    Path replaced = dataFiles().get(0);
    Path orphan = plant("part-0000000001-" + UUID.randomUUID() + ".parquet");
    Path theirs = plant("theirs.parquet");
    rejected().writeCheckpoint();
    letSevenHoursPass();
    shop.addStore("S09");
    for (int i = 0; i < 2; i++) {
      shop.send(garbage());
      shop.enrich();
      rejected().writeCheckpoint();
    }
    Path ofALaterCommit = plant("part-0000000009-" + UUID.randomUUID() + ".parquet");

    Vacuum.run(rejected(), () -> false);
    assertThat(dataFiles()).contains(replaced, ofALaterCommit, theirs).doesNotContain(orphan);

    letSevenHoursPass();
    Vacuum.run(rejected(), () -> false);
    assertThat(dataFiles()).doesNotContain(replaced).contains(ofALaterCommit, theirs);
    shop.assertVerified(new Counts(2, 3, 0, 0, 0));
  }

  @Test
  void sparksVacuumLeavesTheFilesOfRecentVersionsHoweverManyCheckpointsFollow() throws IOException {
    shop.send(order("a"), orderAt("b", "S09"));
    shop.enrich();
    Path orphan = plant("orphan.parquet");
    letSevenHoursPass();
    shop.send(garbage());
    shop.enrich();
    shop.addStore("S09");
    for (int i = 0; i < 2; i++) {
      shop.send(garbage());
      shop.enrich();
      rejected().writeCheckpoint();
    }

    TestSpark.onDelta(shop.rejected, "VACUUM %s");

    assertThat(orphan).doesNotExist();
    assertThat(TestSpark.onDelta(shop.rejected, "SELECT reason FROM %s VERSION AS OF 2"))
        .extracting(row -> row.getString(0))
        .containsExactlyInAnyOrder("unmatched", "malformed");
    shop.assertVerified(new Counts(2, 3, 0, 0, 0));
  }

  @Test
  void aTombstoneLeavesTheCheckpointsOnceItHasExpired() throws IOException {
    shop.send(garbage(), order("a"));
    shop.enrich();
    rejected().commit(TableChange.replace(rejected().files(), List.of()), null).writeCheckpoint();
    assertThat(tombstonesInLatestCheckpoint()).isEqualTo(1);

    TestSpark.onDelta(
        shop.rejected,
        "ALTER TABLE %s SET TBLPROPERTIES (delta.deletedFileRetentionDuration = 'interval 0 seconds')");
    rejected().writeCheckpoint();

    assertThat(tombstonesInLatestCheckpoint()).isZero();
  }

  @Test
  void aFileThatWasRemovedAndAddedAgainIsLiveForSparksReaderAfterACheckpoint() throws IOException {
    shop.send(garbage(), order("a"));
    shop.enrich();
    List<DataFile> files = rejected().files();

    rejected()
        .commit(TableChange.replace(files, List.of()), null)
        .commit(TableChange.replace(List.of(), files), null)
        .writeCheckpoint();

    assertThat(TestSpark.onDelta(shop.rejected, "SELECT reason FROM %s")).hasSize(1);
  }

  private DeltaTable rejected() {
    return DeltaTable.open(shop.out, shop.out.rejected()).orElseThrow();
  }

  private long tombstonesInLatestCheckpoint() {
    Path checkpoint =
        shop.rejected.resolve(format("_delta_log/%020d.checkpoint.parquet", rejected().version()));
    return TestSpark.session()
        .read()
        .parquet(TableFiles.literal(checkpoint.toString()))
        .where("remove IS NOT NULL")
        .count();
  }

  private void letSevenHoursPass() throws IOException {
    try (Stream<Path> files = Files.walk(shop.rejected)) {
      for (Path file : files.toList()) {
        Files.setLastModifiedTime(
            file,
            FileTime.from(Files.getLastModifiedTime(file).toInstant().minus(Duration.ofHours(7))));
      }
    }
  }

  private Path plant(String name) {
    return Project.write(shop.rejected.resolve(name), "not committed");
  }

  private List<Path> dataFiles() throws IOException {
    try (Stream<Path> files = Files.list(shop.rejected)) {
      return files.filter(file -> file.toString().endsWith(".parquet")).toList();
    }
  }
}
