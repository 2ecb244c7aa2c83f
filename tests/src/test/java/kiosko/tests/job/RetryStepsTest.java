package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.many;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import kiosko.core.failure.RunFailedException;
import kiosko.job.metrics.CommitReport;
import kiosko.job.metrics.JobObserver;
import kiosko.schemas.outcome.Counts;
import kiosko.simulator.verdict.Verdict;
import kiosko.tables.commit.CommitPoint;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class RetryStepsTest {
  @AutoClose private final Shop shop = new Shop(1);

  @Test
  void newOrdersFlowBetweenTheStepsOfARetry() {
    park();
    shop.send(many(6, i -> order("new" + i)));
    List<Boolean> retries = new CopyOnWriteArrayList<>();

    shop.enrich(
        run -> {
          run.batchRecords = 2;
          run.observer =
              new JobObserver() {
                @Override
                public void committed(CommitReport commit) {
                  retries.add(commit.retry());
                }
              };
        });

    shop.assertVerified(new Counts(18, 1, 1, 0, 0));
    assertThat(retries).filteredOn(retry -> retry).hasSize(7);
    assertThat(retries.indexOf(false)).isBetween(1, retries.lastIndexOf(true));
  }

  @Test
  void aRetryThatACrashInterruptsIsPendingAndGoesOnAtTheNextStart() {
    park();
    assertThatThrownBy(
            () ->
                shop.enrich(
                    run -> {
                      run.batchRecords = 2;
                      run.atCommitPoint =
                          Shop.onReaching(
                              CommitPoint.REJECTED_COMMITTED,
                              3,
                              () -> {
                                throw new RunFailedException("crash");
                              });
                    }))
        .hasMessage("crash");

    Verdict halfway = shop.verify();
    assertThat(List.of(halfway.pending(), halfway.wrong(), halfway.records()))
        .containsExactly(9L, 0L, 14L);
    assertThat(halfway.notes()).anyMatch(note -> note.contains("yet to retry 9 unmatched records"));

    shop.enrich();
    shop.assertVerified(new Counts(12, 1, 1, 0, 0));
  }

  @Test
  void aRetryThatTheUserAsksForTakesEachRecordOnce() {
    park();

    shop.enrich(
        run -> {
          run.batchRecords = 2;
          run.retryRejected = true;
        });

    shop.assertVerified(new Counts(12, 1, 1, 0, 0));
    assertThat(shop.rejectedRows("dimensions_version")).containsExactly("2", "2");
  }

  @Test
  void aRetryThatTheUserAskedForGoesOnAfterACrash() {
    shop.usePipeline("format: json\nfields: {id: long, size: long}\nid: id\n");
    shop.sendQuoted("{'id': 1}", "{'id': 2}", "{'id': 3}", "{'id': 4}");
    shop.enrich(run -> run.batchRecords = 1);
    shop.edit("pipeline.yaml", yaml -> yaml.replace("size: long", "size: 'long?'"));
    assertThatThrownBy(
            () ->
                shop.enrich(
                    run -> {
                      run.batchRecords = 1;
                      run.retryRejected = true;
                      run.atCommitPoint =
                          Shop.onReaching(
                              CommitPoint.REJECTED_COMMITTED,
                              2,
                              () -> {
                                throw new RunFailedException("crash");
                              });
                    }))
        .hasMessage("crash");
    assertThat(shop.counts()).isEqualTo(new Counts(1, 3, 0, 0, 0));

    assertThat(shop.verify().notes()).anyMatch(note -> note.contains("has not finished"));

    shop.enrich();

    shop.assertVerified(new Counts(4, 0, 0, 0, 0));
    assertThat(shop.notices).anyMatch(notice -> notice.contains("Going on with the retry"));
  }

  /** In seven files. One record stays unmatched, and one is malformed. */
  private void park() {
    shop.send(many(12, i -> orderAt("parked" + i, "S09")));
    shop.send(orderAt("never", "S77"), Orders.garbage());
    shop.enrich(run -> run.batchRecords = 2);
    shop.addStore("S09");
  }
}
