package kiosko.cli.output;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Caveats;
import kiosko.simulator.verdict.Finding;
import kiosko.simulator.verdict.SeedCheck;
import kiosko.simulator.verdict.Verdict;
import org.junit.jupiter.api.Test;

class VerdictOutputTest {
  private static final Finding LEGACY_ROW =
      new Finding(Finding.Kind.LEGACY_ROW, 0, 7, "a", "has zip 2134, not 02134");

  @Test
  void legacyRowsAndRejectsAreShownInEveryFormAndFailNothing() throws IOException {
    Counts legacyRejects = new Counts(0, 1500, 0, 0, 1);
    VerdictReport report =
        VerdictOutput.of(
            verdict(
                new Counts(10, 1500, 0, 0, 1),
                new Caveats(2, legacyRejects, 0, 0.5, List.of(), List.of(), List.of(), null)));

    assertThat(report.ok()).isTrue();
    assertThat(report.headline()).startsWith("PASS").contains("Legacy: 1,503 rows");
    assertThat(report.lines())
        .anyMatch(line -> line.matches(".* legacy +1,503"))
        .contains("  legacy row: a (partition 0, offset 7) has zip 2134, not 02134");
    assertThat(Json.print(report.json())).contains("\"legacy\":1503", "\"rejected_share\":0.0");
    assertThat(JUnitReport.of("verify", report))
        .contains("failures=\"0\"", "<skipped message=\"1,503 legacy\"/>");
  }

  @Test
  void aShareIsNeverRoundedToAllOrNone() {
    assertThat(line(new Counts(1, 0, 99_999, 0, 0))).contains("99.9% of 100,000 records");
    assertThat(line(new Counts(9_999_999, 1, 0, 0, 0))).contains("0.00001% of 10,000,000 records");
  }

  @Test
  void namesOneSeedOrSeveral() {
    assertThat(remarkOn(List.of(42L))).startsWith("Seed 42 gives 10 orders");
    assertThat(remarkOn(List.of(3L, 42L))).startsWith("Seeds 3, 42 give 10 orders");
  }

  private static String remarkOn(List<Long> seeds) {
    Counts counts = new Counts(10, 0, 0, 0, 0);
    SeedCheck check = new SeedCheck(seeds, counts, 0, List.of(), 0, 0);
    return VerdictOutput.remarks(verdict(counts, Caveats.NONE, check)).get(0);
  }

  private static String line(Counts counts) {
    return VerdictLine.of(verdict(counts, Caveats.NONE));
  }

  private static Verdict verdict(Counts counts, Caveats caveats) {
    return verdict(counts, caveats, null);
  }

  private static Verdict verdict(Counts counts, Caveats caveats, SeedCheck seed) {
    return new Verdict(
        counts.records(),
        counts,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        false,
        seed,
        List.of(LEGACY_ROW),
        List.of(),
        caveats,
        null,
        null);
  }
}
