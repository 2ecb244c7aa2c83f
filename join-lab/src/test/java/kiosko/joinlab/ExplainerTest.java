package kiosko.joinlab;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.IntStream;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.CatalogFiles;
import kiosko.producer.generate.DataSet;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.spark.plan.PlanNode;
import kiosko.spark.plan.SizeEstimates;
import kiosko.spark.session.SparkSettings;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Known results of Spark's planner. Each also checks Kiosko's prediction against it. */
class ExplainerTest {
  private static final int ORDERS = 4000;
  private static final long THRESHOLD = 10_485_760;

  @TempDir private Path folder;
  private Path pipeline;
  private Path stores;

  @BeforeEach
  void writePipeline() {
    // The name has characters that are special in URLs and in glob patterns.
    pipeline =
        CatalogFiles.write(
            DataSet.Kind.KIOSKO, Catalog.KIOSKO, "orders", folder.resolve("shop [1] 50%é "));
    stores = pipeline.resolveSibling("dim_store.csv");
  }

  @Test
  void swappingTheJoinsChangesNeitherStrategiesNorRows() {
    Explanation result =
        explain(setup(THRESHOLD, null, List.of("dim_product", "dim_store"), false, false));

    assertThat(result.executed().all(PlanNode.Kind.SCAN))
        .map(PlanNode::label)
        .containsExactly("Scan orders", "Scan dim_product.csv", "Scan dim_store.csv");
    assertThat(result.joins())
        .map(Explanation.Join::actual)
        .containsOnly("BroadcastHashJoin Inner BuildRight");
    assertThat(result.joinedRows()).isEqualTo(ORDERS);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          # threshold | hint               | dimension left | no equality | strategy              | shuffles
          10485760 |                      | true  | false | BroadcastHashJoin Inner BuildLeft        | 0
          -1       |                      | false | false | SortMergeJoin Inner                      | 4
          -1       | BROADCAST            | false | false | BroadcastHashJoin Inner BuildRight       | 0
          10485760 | MERGE                | false | false | SortMergeJoin Inner                      | 4
          10485760 | SHUFFLE_HASH         | false | false | ShuffledHashJoin Inner BuildRight        | 4
          10485760 | SHUFFLE_REPLICATE_NL | false | false | CartesianProduct Inner                   | 0
          10485760 |                      | false | true  | BroadcastNestedLoopJoin Inner BuildRight | 0
          -1       |                      | false | true  | CartesianProduct Inner                   | 0
          """)
  void eachSetUpGivesItsStrategy(
      long threshold,
      JoinHint hint,
      boolean dimensionLeft,
      boolean noEquality,
      String strategy,
      int shuffles) {
    Explanation result = explain(setup(threshold, hint, List.of(), dimensionLeft, noEquality));

    assertThat(result.joins()).map(Explanation.Join::actual).containsExactly(strategy, strategy);
    assertThat(result.executed().all(PlanNode.Kind.SHUFFLE)).hasSize(shuffles);
    assertThat(result.joinedRows()).isEqualTo(ORDERS);
    assertThat(result.joins().get(0).predicted().reason().contains("no hash join is possible"))
        .isEqualTo(noEquality);
  }

  @Test
  void theThresholdCountsTheBytesThatSparkItselfEstimatesForTheFile() throws IOException {
    addStores("S04," + "x".repeat(138 - (int) Files.size(stores) - 10) + ",Cali\n");
    Dataset<Row> readBySpark =
        SparkSettings.LOCAL
            .newSession(ZoneOffset.UTC)
            .read()
            .option("header", true)
            .csv(Files.copy(stores, folder.resolve("stores.csv")).toString());

    Explanation.Size size = explainByDefault().sizes().get(0);

    assertThat(size.estimate()).isEqualTo(138).isEqualTo(SizeEstimates.of(readBySpark));
    assertThat(size.headroom(THRESHOLD)).isEqualTo(75_983);
  }

  @Test
  void aFileJustUnderTheThresholdIsBroadcastWithAWarningAboutMemory() throws IOException {
    String name = "x".repeat(986);
    addStores(
        IntStream.range(0, 10_400)
            .mapToObj(i -> format("T%06d,%s,Cali\n", i, name))
            .collect(joining()));

    Explanation result = explainByDefault();

    assertThat(result.joins().get(0).actual()).startsWith("BroadcastHashJoin");
    assertThat(result.sizes().get(0).broadcast()).isGreaterThan(THRESHOLD);
    assertThat(result.sizes()).map(size -> size.outgrows(THRESHOLD)).containsExactly(true, false);
  }

  private void addStores(String rows) throws IOException {
    Files.writeString(stores, rows, StandardOpenOption.APPEND);
  }

  private static JoinSetup setup(
      long threshold,
      JoinHint hint,
      List<String> order,
      boolean dimensionLeft,
      boolean noEquality) {
    return new JoinSetup(
        threshold, hint, false, 4, order, dimensionLeft, noEquality, null, List.of(), null);
  }

  private Explanation explainByDefault() {
    return explain(setup(THRESHOLD, null, List.of(), false, false));
  }

  private Explanation explain(JoinSetup setup) {
    JoinLab lab =
        new JoinLab(
            PipelineFile.load(pipeline),
            new JoinLab.Orders(ORDERS, Catalog.KIOSKO, null),
            null,
            SparkSettings.LOCAL);
    Explanation result = Explainer.explain(lab, setup);
    assertThat(result.joins())
        .allSatisfy(
            join ->
                assertThat(join.predicted().label())
                    .isEqualTo(join.actual().replace(" Inner", "")));
    return result;
  }
}
