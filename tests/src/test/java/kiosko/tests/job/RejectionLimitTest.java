package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.NOON;
import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import kiosko.core.failure.RunFailedException;
import kiosko.schemas.outcome.Counts;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RejectionLimitTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void tombstonesAreMalformedRowsButStopNothing() {
    shop.send(many(1000, i -> null));
    assertThat(shop.enrich()).isEqualTo(new Counts(0, 1000, 0, 0, 0));

    shop.send(many(19, i -> garbage()));
    assertThat(shop.enrich(run -> run.retryRejected = true).malformed()).isEqualTo(1019);

    shop.send(null, garbage());
    assertThatThrownBy(shop::enrich)
        .hasMessageContaining("the first 20 records are all malformed")
        .hasMessageNotContaining("no value");
  }

  @Test
  void tombstonesDoNotHideMalformedRecords() {
    shop.send(order("a"));
    shop.send(many(3000, i -> i % 3 == 2 ? garbage() : null));

    assertThatThrownBy(shop::enrich).hasMessageContainingAll("max_rejected", "1,000 are malformed");
  }

  @Test
  void aRetryThatWouldTurnOrdersIntoConflictsStopsButADimensionChangeOnlyWarns() {
    shop.send(many(1000, i -> order("same", "S09", 1 + i, 1.25, NOON)));
    shop.enrich();
    shop.addStore("S09");

    assertThatThrownBy(() -> shop.enrich(run -> run.retryRejected = true))
        .isInstanceOf(RunFailedException.class)
        .hasMessageContainingAll("max_rejected", "999 repeat an id");
    assertThat(shop.counts()).isEqualTo(new Counts(0, 0, 1000, 0, 0));

    shop.send(order("next"));
    assertThat(shop.enrich()).isEqualTo(new Counts(2, 0, 0, 0, 999));
    assertThat(shop.notices).anyMatch(notice -> notice.contains("max_rejected"));
  }

  @Test
  void aRetryStopsIfTheTablesWouldStayPastTheLimitAndNotForOldGarbageWithinIt() {
    shop.edit("pipeline.yaml", yaml -> yaml + "max_rejected: 60%\n");
    shop.send(many(2000, i -> i % 2 == 0 ? order("o" + i) : garbage()));
    shop.enrich();
    assertThat(shop.enrich(run -> run.retryRejected = true).malformed()).isEqualTo(1000);

    shop.edit("pipeline.yaml", yaml -> yaml.replace("60%", "10%"));
    assertThatThrownBy(() -> shop.enrich(run -> run.retryRejected = true))
        .hasMessageContainingAll("max_rejected (10%)", "1,000 are malformed");
  }

  @Test
  void theSmallStepsOfARetryAreJudgedTogether() {
    shop.send(many(1000, i -> order("same", "S09", 1 + i, 1.25, NOON)));
    shop.enrich(run -> run.batchRecords = 500);
    shop.addStore("S09");

    assertThatThrownBy(
            () ->
                shop.enrich(
                    run -> {
                      run.batchRecords = 500;
                      run.retryRejected = true;
                    }))
        .hasMessageContainingAll("max_rejected", "999 repeat an id");
  }

  @Test
  void aTruncateStopsTheJobUntilItIsToldToPassOverIt() {
    shop.usePipeline("format: json\nenvelope: debezium\nfields: {id: long}\nid: id\n");
    shop.sendQuoted("{'after': {'id': 1}, 'op': 'c'}", "{'op': 't'}");

    assertThatThrownBy(shop::enrich)
        .hasMessageContainingAll("partition 0, offset 1", "truncated", "--skip-truncate");
    assertThat(shop.counts()).isEqualTo(Counts.ZERO);
    assertThat(shop.enrich(run -> run.skipTruncate = true)).isEqualTo(new Counts(1, 1, 0, 0, 0));
  }
}
