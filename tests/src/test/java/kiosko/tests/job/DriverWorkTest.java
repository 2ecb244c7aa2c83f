package kiosko.tests.job;

import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import kiosko.schemas.outcome.Counts;
import kiosko.spark.session.Listeners;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Checks that costly work is done only once, by counting the jobs that Spark starts. */
class DriverWorkTest {
  @AutoClose private final Shop shop = new Shop(1);
  private final List<String> jobs = new CopyOnWriteArrayList<>();
  private final SparkListener listener =
      new SparkListener() {
        @Override
        public void onJobStart(SparkListenerJobStart job) {
          jobs.add(
              job.properties().getProperty("spark.job.tags", "") + job.stageInfos().head().name());
        }
      };

  @BeforeEach
  void listen() {
    Listeners.awaitDelivery(TestSpark.session());
    TestSpark.session().sparkContext().addSparkListener(listener);
  }

  @AfterEach
  void stopListening() {
    TestSpark.session().sparkContext().removeSparkListener(listener);
  }

  @Test
  void eachDimensionIsBroadcastOnceHoweverManyBatchesThereAre() {
    shop.send(order("a"), order("b"), order("c"));

    assertThat(shop.enrich(run -> run.batchRecords = 1).enriched()).isEqualTo(3);

    Listeners.awaitDelivery(TestSpark.session());
    assertThat(jobs).filteredOn(tags -> tags.contains("broadcast exchange")).hasSize(2);
  }

  @Test
  void aRetriableKafkaErrorIsReportedOnceAndDoesNotOpenTheIndexAgain() {
    shop.send(order("a"));
    shop.enrich();
    Project.delete(shop.folder.resolve("out/_kiosko/index"));
    shop.send(order("b"));
    AtomicInteger attempts = new AtomicInteger();

    shop.enrich(
        run ->
            run.onPlan =
                plan -> {
                  Project.delete(shop.folder.resolve("out/_kiosko/index/manifest.json.gz"));
                  if (attempts.incrementAndGet() <= 3) {
                    throw new KafkaStorageException("Disk error on the broker");
                  }
                });

    assertThat(shop.counts().enriched()).isEqualTo(2);
    assertThat(shop.notices).filteredOn(notice -> notice.contains("Disk error")).hasSize(1);
    assertThat(shop.notices)
        .filteredOn(notice -> notice.contains("built from enriched"))
        .hasSize(1);
  }

  @Test
  void aReloadAndItsRetryBroadcastEachDimensionOnceMore() {
    shop.send(orderAt("a", "S09"), orderAt("b", "S09"));
    shop.startJob(run -> run.batchRecords = 1);
    shop.awaitCounts(new Counts(0, 0, 2, 0, 0));

    shop.addStore("S09");
    shop.awaitCounts(new Counts(2, 0, 0, 0, 0));
    shop.send(order("c"));
    shop.awaitCounts(new Counts(3, 0, 0, 0, 0));

    Listeners.awaitDelivery(TestSpark.session());
    assertThat(jobs).filteredOn(tags -> tags.contains("broadcast exchange")).hasSize(4);
  }
}
