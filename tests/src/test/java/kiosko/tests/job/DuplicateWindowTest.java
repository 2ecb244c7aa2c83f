package kiosko.tests.job;

import static kiosko.core.text.Text.grouped;
import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.PinnedTables;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.CommitLog;
import kiosko.tests.fixture.FaultyJob;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DuplicateWindowTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void aDuplicateBeyondTheDefaultWindowFailsTheAudit() {
    pushFirstOutOfTheWindow();
    shop.send(order("first"));
    shop.enrich();
    // As if it were the default window, which the size of the heap sets.
    CommitLog.set(shop, "chosen", "false");

    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).isFalse();
    assertThat(List.of(verdict.doubled(), verdict.beyondWindow())).containsExactly(1L, 0L);
    assertThat(verdict.examples().get(0).problem()).contains("default", "--duplicate-window");
  }

  @Test
  void aLargerWindowRemembersAgainWhatASmallOneForgot() {
    pushFirstOutOfTheWindow();
    shop.enrich(run -> run.duplicateWindow = 1000L);
    shop.send(order("first"));
    shop.enrich();

    shop.assertVerified(new Counts(41, 0, 0, 1, 0));
  }

  @Test
  void aDuplicateIsAuditedAgainstTheWindowInForceWhenItArrived() {
    pushFirstOutOfTheWindow();
    shop.send(order("first"));
    shop.enrich();
    shop.enrich(run -> run.duplicateWindow = 1000L);
    Verdict excused = shop.verify();
    assertThat(excused.ok()).isTrue();
    assertThat(excused.beyondWindow()).isEqualTo(1);

    // The same tables, had the window been large from the start.
    CommitLog.set(shop, "orders", "1000");
    assertThat(shop.verify().doubled()).isEqualTo(1);
  }

  @Test
  void aLaterSmallWindowDoesNotExcuseAnEarlierDuplicate() throws IOException {
    shop.send(order("first"));
    shop.send(many(40, i -> order("o" + i)));
    shop.send(order("last"));
    shop.enrich(run -> run.batchRecords = 10);
    FaultyJob.rewriteEnriched(
        shop,
        rows -> rows.withColumn("order_id", expr("if(order_id = 'last', 'first', order_id)")));
    TestKafka.deleteRecordsBefore(shop.topic, 0, 42);
    shop.send(order("next"));
    shop.enrich(run -> run.duplicateWindow = 5L);

    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).isFalse();
    assertThat(verdict.doubled()).isEqualTo(1);
  }

  @Test
  @Tag("slow")
  void theDefaultWindowIsWhatASmallHeapHoldsAndTheConsoleSaysSo() {
    shop.send(order("a"));
    Cli.Result result =
        new Cli(
                Project.LAUNCHER,
                shop.folder,
                Map.of("KIOSKO_JAVA_OPTS", Cli.QUICK_JVM + " -Xmx1g"),
                shop.command("enrich", List.of("--once", "--metrics", "off"), "--out", shop.out))
            .finish()
            .expect(0);

    long window = PinnedTables.lastRecord(shop.out).orElseThrow().state().window().orders();
    assertThat(window).isBetween(1_000_000L, 20_000_000L);
    assertThat(result.err()).contains(grouped(window) + " orders", "-Xmx");
  }

  private void pushFirstOutOfTheWindow() {
    shop.send(order("first"));
    shop.send(many(40, i -> order("o" + i)));
    shop.enrich(
        run -> {
          run.duplicateWindow = 20L;
          run.batchRecords = 10;
        });
  }
}
