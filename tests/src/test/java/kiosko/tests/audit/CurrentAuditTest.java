package kiosko.tests.audit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.PinnedTables;
import kiosko.tables.current.PinnedCurrent;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test damages the files themselves, so that only the audit's own checks can notice. */
class CurrentAuditTest {
  private static Shop shop;
  private static Path enriched;
  private static Path current;
  private static Path history;
  private static Map<Path, byte[]> whole;

  @BeforeAll
  static void enrich() throws IOException {
    shop = new Shop(1);
    shop.usePipeline(
        "format: json\nfields: {id: string, v: int}\nitems: {from: lines, fields: {n: int}}\nid: id\nversion: v\ndeleted: v = 9\nwhere: v > 0\n");
    shop.sendQuoted(
        Stream.of(
                "'a', 'v': 1",
                "'a', 'v': 2",
                "'b', 'v': 1",
                "'b', 'v': 9",
                "'c', 'v': 0",
                "'d', 'v': 1")
            .map(order -> "{'id': " + order + ", 'lines': [{'n': 1}, {'n': 2}]}")
            .toArray(String[]::new));
    shop.enrich();
    shop.assertVerified(new Counts(5, 0, 0, 0, 0, 1, 9));
    enriched =
        shop.enriched.resolve(PinnedTables.require(shop.out).enriched().files().get(0).path());
    current =
        shop.current.resolve(
            PinnedCurrent.find(shop.out).orElseThrow().files().files().get(0).path());
    history = Files.copy(enriched, Project.scratch("history").resolve("enriched.parquet"));
    whole = Map.of(enriched, Files.readAllBytes(enriched), current, Files.readAllBytes(current));
  }

  @AfterEach
  void restore() throws IOException {
    for (Path file : whole.keySet()) {
      Files.write(file, whole.get(file));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
      enriched; FROM t WHERE NOT (kafka_offset = 0 AND item_index = 1)          ; missing: a (partition 0, offset 0) lacks the row of item 1
      enriched; FROM t UNION ALL FROM t WHERE kafka_offset = 0 AND item_index = 1; doubled: a (partition 0, offset 0) has item 1 more than once
      enriched; FROM t WHERE kafka_offset <> 2                                  ; missing: b (partition 0, offset 2) is in the topic, but in neither table
      current ; FROM t WHERE id <> 'a' UNION ALL FROM history WHERE kafka_offset = 0; wrong: a (partition 0, offset 0) is in current, although the order has a higher version
      current ; FROM t UNION ALL FROM history WHERE kafka_offset = 2            ; wrong: b (partition 0, offset 2) is in current, although the order is deleted
      current ; FROM t WHERE NOT (id = 'd' AND item_index = 1)                  ; wrong: d (partition 0, offset 5) has other rows in current than in enriched
      current ; FROM t WHERE id <> 'd'                                          ; missing: d (partition 0, offset 5) is the order's highest version, but is not in current
      """)
  void failsOnALostItemAnOlderVersionOrADeletedOrderThatIsStillThere(
      String table, String damage, String finding) throws IOException {
    DuckDb.rewrite(
        table.equals("current") ? current : enriched,
        damage.replace("history", "'" + history + "'"));

    Verdict verdict = shop.verify();

    assertThat(verdict.missing() + verdict.doubled() + verdict.wrong()).isPositive();
    assertThat(verdict.examples()).map(Finding::toString).contains(finding);
  }
}
