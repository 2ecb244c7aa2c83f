package kiosko.tables.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import kiosko.core.failure.RefusedException;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Fuzz;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotFuzzTest {
  private static final String PIPELINE =
      """
      format: json
      fields: {k: int}
      id: k
      dimensions: [{path: a.csv, join: {k: k}, columns: {name: string, cost: decimal, day: date}}]
      """;

  @TempDir private Path folder;
  private SnapshotStore store;
  private DimensionSnapshot last;

  /** Version 1 has all rows, and 2 and 3 are deltas. */
  @BeforeEach
  void storeThreeVersions() throws IOException {
    store = new SnapshotStore(OutFolder.local(folder));
    last = store.write(snapshotOf(0, 40));
    last = store.writeAfter(last, snapshotOf(2, 42));
    last = store.writeAfter(last, snapshotOf(4, 44));
  }

  @Test
  void aDamagedFileIsNeverBelieved() throws IOException {
    for (int version = 1; version <= 2; version++) {
      Path file = file(version);
      byte[] intact = Files.readAllBytes(file);
      new Fuzz(version, 150, RefusedException.class)
          .bytes(
              List.of(intact),
              bytes -> {
                Files.write(file, bytes);
                assertThat(store.readWithoutRows(3).pipeline().source())
                    .isEqualTo(last.pipeline().source());
                assertThat(store.read(3).hasSameContent(last)).isTrue();
              });
      Files.write(file, intact);
    }
  }

  @Test
  void theChecksumOfALargeFileIsComparedToo() throws IOException {
    store.write(snapshotOf(0, 5000));
    byte[] bytes = Files.readAllBytes(file(1));
    bytes[bytes.length - 8] ^= 1;
    Files.write(file(1), bytes);

    assertThatThrownBy(() -> store.read(1))
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll("1.jsonl.gz", "Restore it");
  }

  @Test
  void wrongContentWithARightChecksumIsReadOrRefused() throws IOException {
    for (int version = 1; version <= 2; version++) {
      Path file = file(version);
      String intact = unzip(file);
      new Fuzz(version, 150, RefusedException.class)
          .text(
              List.of(intact),
              text -> {
                zip(file, text);
                assertThat(store.spans(1, 3)).isNotEmpty();
                assertThat(store.readSpan(3).last().columns()).isNotEmpty();
              });
      zip(file, intact);
    }
  }

  @Test
  void aHugeExponentIsRefusedAtOnce() throws IOException {
    zip(file(1), unzip(file(1)).replaceFirst("\"1\\.50*\"", "\"1e99999999\""));

    assertThatThrownBy(() -> store.read(1)).hasMessageContaining("out of range");
  }

  @Test
  void aFileRestoredUnderAnEarlierNameIsRefused() throws IOException {
    Files.write(file(2), Files.readAllBytes(file(3)));

    assertThatThrownBy(() -> store.read(3))
        .hasMessageContainingAll("2.jsonl.gz", "it belongs to another version", "Restore it");
  }

  private Path file(int version) {
    return folder.resolve("_kiosko/snapshots/" + version + ".jsonl.gz");
  }

  private static String unzip(Path file) throws IOException {
    try (InputStream gzip = new GZIPInputStream(Files.newInputStream(file))) {
      return new String(gzip.readAllBytes(), UTF_8);
    }
  }

  private static void zip(Path file, String text) throws IOException {
    try (OutputStream gzip = new GZIPOutputStream(Files.newOutputStream(file))) {
      gzip.write(text.getBytes(UTF_8));
    }
  }

  private DimensionSnapshot snapshotOf(int firstKey, int endKey) {
    Project.write(
        folder.resolve("a.csv"),
        IntStream.range(firstKey, endKey)
            .mapToObj(key -> key + ",store " + key * 7919 + "," + key + ".5,2026-01-31\n")
            .collect(joining("", "k,name,cost,day\n", "")));
    return Snapshots.first(folder, PIPELINE);
  }
}
