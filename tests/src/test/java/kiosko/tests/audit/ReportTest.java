package kiosko.tests.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static kiosko.tests.fixture.Orders.NOON;
import static kiosko.tests.fixture.Orders.order;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ReportTest {
  private static final Shop SHOP = new Shop();

  @BeforeAll
  static void startJob() {
    SHOP.write(
        "dim_store.csv",
        "store_id,store_name,city\nS01,</script><script>alert(1)</script>,Lima\nS02,=1+1,Lima\nS03,\033[31mred,Quito\n");
    SHOP.send(
        order("a", "S01", 1, 0.10, NOON),
        order("b", "S02", 1, 0.20, NOON),
        order("c", "S03", 3, 1000, NOON.plus(Duration.ofDays(1))));
    SHOP.startJob();
    SHOP.awaitCounts(new Counts(3, 0, 0, 0, 0));
  }

  @AfterAll
  static void stopJob() {
    SHOP.close();
  }

  @Test
  void aReportGroupsByAnyColumnsAndByDayWhileTheJobRuns() {
    assertThat(report("--by", "City,day", "--csv").out())
        .isEqualTo(
            "city,day,orders,units,revenue\nLima,2026-03-02,2,2,0.30\nQuito,2026-03-03,1,3,3000.00\n");
    assertThat(report("--by", "city", "--top", 1, "--json").out().strip())
        .isEqualTo(
            """
        {"by":["city"],"rows":[{"city":"Quito","orders":1,"units":3,"revenue":3000.00}],"groups":2,"total":{"orders":3,"units":5,"revenue":3000.30}}""");
    assertThat(report("--by", "citty").expect(2).err()).contains("Did you mean city?");
  }

  @Test
  void usersTextIsEscapedInTheTerminalTheCsvAndTheHtmlPage() {
    Path page = SHOP.folder.resolve("report.html");

    assertThat(report("--html", page).out())
        .contains("\\u001b[31mred", "3,000.30")
        .doesNotContain("\033");
    assertThat(report("--by", "store_name", "--csv").out())
        .contains("\n'=1+1,")
        .doesNotContain("\033");
    assertThat(page)
        .content(UTF_8)
        .contains("&lt;script&gt;alert(1)")
        .doesNotContain("<script>alert")
        .doesNotContainPattern("<(script|link)[^>]* (src|href)=");
  }

  @Test
  void statusSaysThatTheJobRunsAndHasCaughtUp() {
    assertThat(
            Cli.call(
                    "status",
                    "--out",
                    SHOP.out,
                    "--bootstrap-server",
                    TestKafka.connection(),
                    "--json")
                .out())
        .contains("\"running\":true,\"lag\":0,", "\"enriched\":3");
  }

  private static Cli.Result report(Object... options) {
    return Cli.call(
        Stream.concat(Stream.of("report", "--out", SHOP.out), Stream.of(options)).toArray());
  }
}
