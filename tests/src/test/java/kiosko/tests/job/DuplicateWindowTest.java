package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Verdict;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.CommitLog;
import kiosko.tests.fixture.FaultyJob;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DuplicateWindowTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void aRepeatPastAnEarlierReleasesDefaultWindowIsLegacyAndTheWindowEnds() {
    pushFirstOutOfTheWindow();
    shop.send(order("first"));
    shop.enrich();
    // As if it were that release's default.
    CommitLog.set(shop, "chosen", "false");
    shop.send(order("o0"));

    assertThat(shop.enrich()).isEqualTo(new Counts(42, 0, 0, 1, 0));

    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).isTrue();
    assertThat(List.of(verdict.legacy(), verdict.doubled(), verdict.beyondWindow()))
        .containsExactly(1L, 0L, 0L);
    assertThat(verdict.examples().get(0).problem()).contains("earlier release");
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
  void ordersThatWereErasedEarlierDoNotExcuseADuplicate() throws IOException {
    pushFirstOutOfTheWindow();
    shop.call("erase", "--where", "order_id like 'o%'", "--yes").expect(0);
    shop.send(order("a"), order("b"));
    shop.enrich();
    FaultyJob.rewriteEnriched(
        shop, rows -> rows.withColumn("order_id", expr("if(order_id = 'b', 'a', order_id)")));
    TestKafka.deleteRecordsBefore(shop.topic, 0, 43);

    assertThat(shop.verify().doubled()).isEqualTo(1);
  }

  @Test
  void aRepeatStaysBeyondTheWindowWhenTheOrdersBetweenAreErased() {
    pushFirstOutOfTheWindow();
    shop.send(order("first"));
    shop.enrich();
    shop.call("erase", "--where", "order_id like 'o%'", "--yes").expect(0);

    Verdict verdict = shop.verify();
    assertThat(verdict.ok()).as("%s", verdict).isTrue();
    assertThat(verdict.beyondWindow()).isEqualTo(1);
  }

  @Test
  void aWindowOfNoneRemembersEverythingAgain() {
    pushFirstOutOfTheWindow();
    shop.send(order("first"));

    Cli.call(
            shop.command(
                "enrich",
                List.of("--once", "--metrics", "off", "--duplicate-window", "none"),
                "--out",
                shop.out))
        .expect(0);

    shop.assertVerified(new Counts(41, 0, 0, 1, 0));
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
