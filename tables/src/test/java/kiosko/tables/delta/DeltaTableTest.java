package kiosko.tables.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import kiosko.tables.storage.OutFolder;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeltaTableTest {
  @TempDir private Path folder;
  private OutFolder out;
  private Path log;

  @BeforeEach
  void createWithOneCommit() {
    out = OutFolder.local(folder);
    log = folder.resolve("enriched/_delta_log");
    DeltaTable.create(
            out,
            out.enriched(),
            new StructType().add("id", DataTypes.LongType),
            new DeltaTable.Note(0, "created"))
        .commit(TableChange.append(files(1)), new DeltaTable.Note(1, "appended"));
  }

  @Test
  void aLargeCheckpointIsWrittenLessOften() throws IOException {
    Path first = log.resolve("00000000000000000000.json");
    Files.writeString(
        first,
        Files.readString(first).replace("checkpointInterval\":\"100", "checkpointInterval\":\"2"));
    latest().commit(TableChange.append(files(5000)), null).writeCheckpoint();

    DeltaTable table = latest();
    int commits = 0;
    for (; commits < 100 && !table.isCheckpointDue(); commits++) {
      table = table.commit(TableChange.NONE, null);
    }

    assertThat(commits).isBetween(8, 20);
  }

  @Test
  void onlyTheFirstCommitAfterACheckpointReadsIt() throws IOException {
    latest().writeCheckpoint();
    DeltaTable table = latest().commit(TableChange.NONE, new DeltaTable.Note(2, "first"));

    Files.delete(log.resolve("00000000000000000001.checkpoint.parquet"));

    assertThat(table.commit(TableChange.NONE, new DeltaTable.Note(3, "second")).note())
        .contains("second");
  }

  @Test
  void aCheckpointThatCannotBeFinishedIsNeverPublished() throws IOException {
    DeltaTable table = latest();
    Files.writeString(log.resolve("00000000000000000000.json"), "{ a read that fails");

    assertThatThrownBy(table::writeCheckpoint).isInstanceOf(RuntimeException.class);

    assertThat(log)
        .isDirectoryNotContaining("glob:**.parquet")
        .isDirectoryNotContaining("glob:**.tmp");
  }

  /** The simulation shows this of memory, and ObjectStoreTest of S3. */
  @Test
  void ofTwoWritersOfOneVersionInAFolderOnlyTheFirstCommits() {
    DeltaTable stale = latest();
    latest().commit(TableChange.NONE, new DeltaTable.Note(2, "first"));

    assertThatThrownBy(() -> stale.commit(TableChange.NONE, new DeltaTable.Note(2, "second")))
        .hasRootCauseInstanceOf(FileAlreadyExistsException.class);

    assertThat(latest().note()).contains("first");
    assertThat(log).isDirectoryNotContaining("glob:**.tmp");
  }

  private DeltaTable latest() {
    return DeltaTable.open(out, out.enriched()).orElseThrow();
  }

  private static List<DataFile> files(int count) {
    return Stream.generate(() -> new DataFile(UUID.randomUUID() + ".parquet", 1, 1, null))
        .limit(count)
        .toList();
  }
}
