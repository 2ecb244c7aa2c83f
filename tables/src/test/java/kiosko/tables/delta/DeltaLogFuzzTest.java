package kiosko.tables.delta;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.RefusedException;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Fuzz;
import kiosko.tests.fixture.Project;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeltaLogFuzzTest {
  private static final String STATISTICS =
      """
      {"numRecords":2,"minValues":{"n":3,"at":"2026-01-01T00:00:00Z","day":"2026-01-01"},\
      "maxValues":{"n":5,"at":"2026-01-02T00:00:00Z","day":"2026-01-02"}}""";

  @TempDir private Path folder;

  @Test
  void damagedStatisticsGiveBoundsOrAreRefused() {
    new Fuzz(1, 5000, RefusedException.class)
        .text(
            List.of(STATISTICS),
            json -> {
              DataFile file = new DataFile("a.parquet", 1, 2, json);
              assertThat(file.timeBounds("at", ZoneOffset.UTC).isEmpty()).isFalse();
              assertThat(file.timeBounds("day", ZoneOffset.UTC).isEmpty()).isFalse();
              assertThat(file.bounds("n").isEmpty()).isFalse();
            });
  }

  @Test
  void aFileNameHasASequenceOrIsAnotherWriters() {
    new Fuzz(2, 5000)
        .text(
            List.of(DataFile.newName(7, false), DataFile.newName(7, true)),
            name -> assertThat(DataFile.sequenceIn(name).orElse(0)).isNotNegative());
  }

  @Test
  void aDamagedLogEntryIsReadOrRefused() throws IOException {
    OutFolder out = createTable();
    Path entry = folder.resolve("enriched/_delta_log/00000000000000000001.json");
    new Fuzz(3, 200, RefusedException.class)
        .bytes(
            List.of(Files.readAllBytes(entry)),
            bytes -> {
              Files.write(entry, bytes);
              DeltaTable table = DeltaTable.open(out, out.enriched()).orElseThrow();
              assertThat(table.note()).isPresent();
              assertThat(table.files().stream().map(TableFiles.of(table)::pathOf))
                  .doesNotContainNull();
            });
  }

  @Test
  void aStrayCopyOfACheckpointDoesNotStopTheVacuum() throws IOException {
    OutFolder out = createTable();
    DeltaTable table = DeltaTable.open(out, out.enriched()).orElseThrow();
    table.writeCheckpoint();
    Path log = folder.resolve("enriched/_delta_log");
    Project.write(log.resolve("00000000000000000001 (copy).checkpoint.parquet"), "");
    try (Stream<Path> files = Files.list(log)) {
      for (Path file : files.toList()) {
        Files.setLastModifiedTime(file, FileTime.from(Instant.EPOCH));
      }
    }

    assertThat(table.lastExpiredCheckpoint().map(DeltaTable::version)).contains(1L);
  }

  private OutFolder createTable() {
    OutFolder out = OutFolder.local(folder);
    DeltaTable.create(
            out,
            out.enriched(),
            new StructType().add("n", DataTypes.LongType),
            new DeltaTable.Note(0, "created"))
        .commit(
            TableChange.append(List.of(new DataFile("part-1.parquet", 1, 2, STATISTICS))),
            new DeltaTable.Note(1, "appended"));
    return out;
  }
}
