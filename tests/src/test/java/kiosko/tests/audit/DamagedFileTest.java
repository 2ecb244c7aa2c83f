package kiosko.tests.audit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static kiosko.tests.fixture.Orders.NOON;
import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import kiosko.core.failure.RefusedException;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The records have expired, so the topic cannot show that a row was changed. */
class DamagedFileTest {
  @AutoClose private final Shop shop = new Shop(1);

  @BeforeEach
  void enrichAndExpire() {
    shop.send(order("Xq7-Zk", "S01", 2, 1.25, NOON), garbage());
    shop.enrich();
    TestKafka.deleteRecordsBefore(shop.topic, 0, 2);
  }

  @Test
  void aFileOfAnotherSizeIsRefused() throws IOException {
    DuckDb.rewrite(
        enrichedFile(shop),
        "SELECT * REPLACE (4 AS quantity, (revenue * 2)::DECIMAL(18, 6) AS revenue) FROM t");

    assertRefused(enrichedFile(shop), "bytes");
  }

  @Test
  void aFileOfRejectedIsCheckedToo() throws IOException {
    Path file =
        shop.rejected.resolve(PinnedTables.require(shop.out).rejected().files().get(0).path());
    DuckDb.rewrite(file, "SELECT * REPLACE ('other'::BLOB AS value) FROM t");

    assertRefused(file, "bytes");
  }

  @Test
  void aValidFileOfTheSameSizeIsRefusedByItsStatistics() throws IOException {
    // A page's checksum is a varint, so only some quantities give a file of exactly that size.
    for (int quantity = 3; quantity < 30; quantity++) {
      try (Shop other = new Shop(1)) {
        other.send(order("Xq7-Zk", "S01", quantity, 1.25, NOON));
        other.enrich();
        if (Files.size(enrichedFile(other)) == Files.size(enrichedFile(shop))) {
          Files.write(enrichedFile(shop), Files.readAllBytes(enrichedFile(other)));
          break;
        }
      }
    }

    assertRefused(enrichedFile(shop), "quantity");
  }

  @Test
  void aChangedByteIsRefusedByItsPagesChecksum() throws IOException {
    Path file = enrichedFile(shop);
    Files.writeString(
        file, Files.readString(file, ISO_8859_1).replace("Xq7-Zk", "Xq8-Zk"), ISO_8859_1);

    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).isFalse();
    assertThat(verdict.notes()).anyMatch(note -> note.contains(file.getFileName() + " is damaged"));
    // Only then does the job read those ids.
    Project.delete(shop.folder.resolve("out/_kiosko/index"));
    assertThatThrownBy(shop::enrich)
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll(file.getFileName().toString(), "checksum");
    assertThat(Cli.call("report", "--out", shop.out, "--by", "order_id").expect(2).err())
        .contains(file.getFileName().toString(), "checksum");
  }

  @Test
  void aFileThatIsNotParquetIsNamed() throws IOException {
    Path file = enrichedFile(shop);
    Files.write(file, new byte[(int) Files.size(file)]);

    assertRefused(file, "is damaged");
  }

  @Test
  void aChangedDimensionSnapshotMakesTheRowsThatNameItWrong() throws IOException {
    Path snapshot = shop.folder.resolve("out/_kiosko/snapshots/1.jsonl.gz");
    String content;
    try (InputStream bytes = new GZIPInputStream(Files.newInputStream(snapshot))) {
      content = new String(bytes.readAllBytes(), ISO_8859_1);
    }
    try (OutputStream bytes = new GZIPOutputStream(Files.newOutputStream(snapshot))) {
      bytes.write(content.replace("Bogota", "Cali").getBytes(ISO_8859_1));
    }

    assertThat(shop.verify().wrong()).isEqualTo(1);
  }

  @Test
  void reportRefusesRowsThatAnotherWriterChanged() {
    TestSpark.onDelta(shop.enriched, "UPDATE %s SET revenue = 1000");

    assertThat(Cli.call("report", "--out", shop.out).expect(2).err())
        .contains("Another writer changed the rows of enriched");
  }

  private void assertRefused(Path file, String cause) {
    String name = file.getFileName().toString();
    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).isFalse();
    assertThat(verdict.notes()).anyMatch(note -> note.contains(name) && note.contains(cause));
    assertThatThrownBy(shop::enrich)
        .isInstanceOf(RefusedException.class)
        .hasMessageContainingAll(name, cause, "Restore it");
    if (file.startsWith(shop.enriched)) {
      assertThat(Cli.call("report", "--out", shop.out).expect(2).err()).contains(name, cause);
    }
  }

  private static Path enrichedFile(Shop shop) {
    return shop.enriched.resolve(PinnedTables.require(shop.out).enriched().files().get(0).path());
  }
}
