package kiosko.tests.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import kiosko.job.enrich.PlanCheck;
import kiosko.job.metrics.ShuffleMeter;
import kiosko.producer.generate.Dirt;
import kiosko.schemas.outcome.Counts;
import kiosko.spark.plan.PhysicalPlans;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.plan.PlanNode.Kind;
import kiosko.spark.session.SparkSettings;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestSpark;
import kiosko.tests.fixture.Waiting;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("container")
class PlanTest {
  private final Shop shop = new Shop();

  @ParameterizedTest
  @CsvSource({
    "spark.sql.autoBroadcastJoinThreshold,10485760",
    "spark.sql.autoBroadcastJoinThreshold,-1",
    "spark.sql.adaptive.enabled,true"
  })
  void theStreamingPlanBroadcastsBothDimensionsAndShufflesNothing(String key, String value) {
    shop.produce(400, Dirt.NONE);
    List<PlanNode> plans = new ArrayList<>();

    shop.enrich(
        run -> {
          run.spark = new SparkSettings(null, Map.of(key, value), false);
          run.batchRecords = 250;
          run.onPlan = plans::add;
        });

    assertThat(plans).hasSizeGreaterThan(1).allSatisfy(PlanTest::assertTwoBroadcastJoins);
    assertThat(plans.get(0).all(Kind.SCAN).get(0).operator()).isEqualTo("MicroBatchScan");
  }

  @Test
  void theSameAssertionAndTheJobsOwnCheckFailOnASortMergePlan() {
    SparkSession spark = TestSpark.session();
    Dataset<Row> dimension = spark.range(3).toDF().hint("merge");
    PlanNode plan =
        PhysicalPlans.of(
            spark
                .range(100)
                .join(dimension, "id", "left_outer")
                .join(dimension, "id", "left_outer"));

    assertThatThrownBy(() -> assertTwoBroadcastJoins(plan)).isInstanceOf(AssertionError.class);
    assertThat(PlanCheck.violations(plan, 2))
        .contains("it joins by SortMergeJoin LeftOuter", "it shuffles by hash");
  }

  @Test
  void theJobStopsBeforeWritingIfSparkWouldShuffle() {
    shop.send(Orders.order("a"));
    SparkSettings ignoringHints =
        new SparkSettings(
            null,
            Map.of(
                "spark.sql.autoBroadcastJoinThreshold",
                "-1",
                "spark.sql.optimizer.disableHints",
                "true"),
            false);

    assertThatThrownBy(() -> shop.enrich(run -> run.spark = ignoringHints))
        .hasMessageContaining("it joins by SortMergeJoin");
    assertThat(shop.counts()).isEqualTo(Counts.ZERO);
  }

  @Test
  void theShuffleMeterSeesAShuffle() {
    try (ShuffleMeter meter = ShuffleMeter.attach(TestSpark.session())) {
      assertThat(TestSpark.session().range(1000).repartition(2).toJavaRDD().count())
          .isEqualTo(1000);
      Waiting.until(() -> meter.bytes() > 1000);
    }
  }

  private static void assertTwoBroadcastJoins(PlanNode plan) {
    assertThat(plan.all(Kind.JOIN))
        .hasSize(2)
        .allSatisfy(
            join -> {
              assertThat(join.operator()).isEqualTo("BroadcastHashJoin");
              assertThat(join.detail()).isEqualTo("LeftOuter BuildRight");
              assertThat(join.children().get(1).operator()).isEqualTo("BroadcastExchange");
            });
    assertThat(plan.all(Kind.SHUFFLE)).isEmpty();
  }
}
