package kiosko.tables.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import kiosko.core.StoredJson;
import kiosko.tables.commit.CommitId;
import kiosko.tables.storage.OutFolder;
import kiosko.tests.fixture.Fuzz;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IndexFuzzTest {
  private static final long[] IDS = new Random(1).longs(100).map(id -> id >>> 1).sorted().toArray();
  private static final RunFile RUN =
      new RunFile(77, 1, 2, RunFormat.bucketsFor(IDS.length), IDS.length);
  private static final Manifest MANIFEST = new Manifest(0, new CommitId(2, 5), List.of(RUN));

  @TempDir private Path folder;
  private IndexFolder index;

  @BeforeEach
  void storeOneRun() throws IOException {
    index = new IndexFolder(OutFolder.local(folder), folder);
    try (RunWriter writer = index.newRun(RUN)) {
      for (int i = 0; i < IDS.length; i++) {
        writer.add(IDS[i], Entries.rest(i, i));
      }
      writer.finish().close();
    }
    index.publish(MANIFEST);
  }

  @Test
  void aDamagedRunNeverGivesAWrongAnswer() throws IOException {
    Path file = folder.resolve("_kiosko/index").resolve(RUN.name());
    byte[] intact = Files.readAllBytes(file);
    new Fuzz(1, 2000, SortedRun.DamagedException.class)
        .bytes(
            List.of(intact),
            bytes -> {
              // A file of another length is not even opened.
              Files.write(file, Arrays.copyOf(bytes, intact.length));
              lookUpAll(RUN);
            });
  }

  @Test
  void aDamagedManifestIsIgnored() throws IOException {
    new Fuzz(2, 1000)
        .bytes(
            List.of(Files.readAllBytes(manifest())),
            bytes -> {
              Files.write(manifest(), bytes);
              assertThat(index.readManifest().orElse(MANIFEST)).isEqualTo(MANIFEST);
            });
  }

  @Test
  void aWrongManifestWithARightChecksumNeverGivesAWrongAnswer() {
    new Fuzz(3, 1000, SortedRun.DamagedException.class)
        .text(
            List.of(StoredJson.write(MANIFEST, Manifest.FORMAT_VERSION)),
            json -> {
              try (OutputStream gzip = new GZIPOutputStream(Files.newOutputStream(manifest()))) {
                gzip.write(json.getBytes(UTF_8));
              }
              Manifest found = index.readManifest().orElse(MANIFEST);
              assertThat(found.last()).isNotNull();
              for (RunFile run : found.runs()) {
                lookUpAll(run);
              }
            });
  }

  private void lookUpAll(RunFile file) throws IOException {
    try (SortedRun run = index.open(file).orElse(null)) {
      for (int i = 0; run != null && i < IDS.length; i++) {
        assertThat(run.get(IDS[i], i)).isEqualTo(i);
        assertThat(run.get(IDS[i], i + 1)).isEqualTo(IdSet.ABSENT);
      }
      assertThat(run == null || run.isIntact() || run.isDamaged()).isTrue();
    }
  }

  private Path manifest() {
    return folder.resolve("_kiosko/index/manifest.json.gz");
  }
}
