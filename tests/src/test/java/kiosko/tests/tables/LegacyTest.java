package kiosko.tests.tables;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tables in which the first release stored values under rules that have since been corrected. */
class LegacyTest {
  private static final Path SAMPLE =
      Project.ROOT.resolve("tests/src/test/resources/stored/1/corrected");

  private final Shop shop = new Shop(1);
  private final List<String> records =
      Project.read(SAMPLE.resolve("records.jsonl")).lines().toList();

  @BeforeEach
  void copyTheSample() throws IOException {
    StoredSamples.copyTables(SAMPLE.resolve("out"), shop);
    shop.write("stores.csv", Project.read(SAMPLE.resolve("stores.csv")));
    shop.write(
        "pipeline.yaml",
        PinnedTables.require(shop.out).snapshotWithoutRows().pipeline().source().text());
  }

  @Test
  void theyVerifyWithThoseValuesNamedAndTheJobGoesOnUnderTodaysRules() {
    shop.sendJson(records.toArray(String[]::new));
    Verdict before = shop.verify();
    assertThat(before.ok()).as("%s", before).isTrue();
    // Enriched: midnight, zone, nan, week, padded, the surrogate and the first with no id.
    // Rejected:
    // the second with no id, empty and noise.
    assertThat(before.caveats().legacyRows()).isEqualTo(7);
    assertThat(before.caveats().legacyRejects()).isEqualTo(new Counts(0, 2, 0, 0, 1));
    assertThat(before.examples())
        .map(Finding::toString)
        .anyMatch(example -> example.startsWith("legacy row: midnight"));
    assertThat(before.notes())
        .anyMatch(note -> note.contains("--retry-rejected"))
        .anyMatch(note -> note.contains("new --out"));

    shop.sendJson(
        records.get(1),
        records.get(1).replace("midnight", "midnight again"),
        records.get(4).replace("week", "week again"));
    assertThat(shop.enrich(run -> run.retryRejected = true)).isEqualTo(new Counts(12, 1, 0, 1, 2));
    int version = PinnedTables.require(shop.out).record().state().dimensionsVersion();
    shop.enrich();

    assertThat(shop.enrichedRows("id", "total", "day", "fortnight", "dimensions_version"))
        .contains("midnight|2.00|2026-05-09|null|1", "week|5.00|2026-05-10|14.0|1")
        .endsWith(
            "empty|10.00|2026-05-10|null|2",
            "noise|3.30|2026-05-10|null|2",
            "midnight again|2.00|2026-05-10|null|2",
            "week again|5.00|2026-05-10|100.0|2");
    assertThat(PinnedTables.require(shop.out).record().state().dimensionsVersion())
        .isEqualTo(version);
    Verdict after = shop.verify();
    assertThat(after.ok()).as("%s", after).isTrue();
    assertThat(after.caveats().legacyRejects()).isEqualTo(new Counts(0, 0, 0, 0, 2));
  }

  @Test
  void aRowThatDiffersWhereNoRuleChangedIsStillWrong() {
    String[] changed = records.toArray(String[]::new);
    changed[0] = "not an order";
    changed[1] = changed[1].replace("\"total\":2", "\"total\":20");
    shop.sendJson(changed);

    Verdict verdict = shop.verify();

    assertThat(verdict.ok()).isFalse();
    assertThat(verdict.wrong()).isEqualTo(2);
  }
}
