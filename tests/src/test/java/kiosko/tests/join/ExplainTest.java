package kiosko.tests.join;

import static java.util.stream.Collectors.joining;
import static kiosko.core.text.Text.format;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Shop;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The options and the output of {@code explain}. */
class ExplainTest {
  private static final int ORDERS = 4000;

  @Test
  void smallDimensionsAreBroadcastAndNoRowIsLostOrGained() {
    JsonNode result = explain();

    assertThat(actual(result))
        .containsExactly(
            "BroadcastHashJoin Inner BuildRight", "BroadcastHashJoin Inner BuildRight");
    assertThat(
            Stream.of(
                    "broadcast_exchanges",
                    "shuffles",
                    "shuffled_bytes",
                    "rows_before",
                    "rows_after")
                .map(key -> result.get(key).asInt()))
        .containsExactly(2, 0, 0, ORDERS, ORDERS);
    assertThat(result.at("/dimensions/0/broadcast_bytes").asInt())
        .as("three rows, not a memory page")
        .isBetween(100, 2000);
    assertThat(result.get("threshold").asLong()).isEqualTo(10_485_760);
    assertThat(result.at("/dimensions/0/fits_times").asLong())
        .isEqualTo(10_485_760 / result.at("/dimensions/0/estimated_bytes").asLong());
    assertThat(result.findValuesAsText("memory_warning")).containsExactly("false", "false");
    assertThat(result.get("streaming").findValuesAsText("label"))
        .filteredOn("BroadcastHashJoin LeftOuter BuildRight"::equals)
        .hasSize(2);
  }

  @Test
  void eachOptionReachesThePlanner() {
    JsonNode result =
        explain(
            "--join-order",
            "dim_product,dim_store",
            "--threshold=-1",
            "--hint=BROADCAST",
            "--dimension-left",
            "--no-equality");

    assertThat(result.get("threshold").asLong()).isEqualTo(-1);
    assertThat(result.get("joins").findValuesAsText("dimension"))
        .containsExactly("dim_product.csv", "dim_store.csv");
    assertThat(actual(result)).containsOnly("BroadcastNestedLoopJoin Inner BuildLeft");
    assertThat(result.at("/joins/0/reason").asText()).contains("no hash join is possible");
    assertThat(result.get("executed").findValuesAsText("label"))
        .contains("Scan orders", "Scan dim_product.csv", "Scan dim_store.csv");
  }

  @ParameterizedTest
  @CsvSource({
    "MERGE, SortMergeJoin Inner",
    "SHUFFLE_HASH, ShuffledHashJoin Inner BuildRight",
    "SHUFFLE_REPLICATE_NL, CartesianProduct Inner"
  })
  void aHintIsFollowed(String hint, String strategy) {
    assertThat(actual(explain("--hint", hint, "--shuffle-partitions", 2))).containsOnly(strategy);
  }

  @Test
  void aDimensionThatOutgrowsTheThresholdOnlyOnceBroadcastHasAWarning() {
    JsonNode stores = explain().at("/dimensions/0");
    long threshold = stores.get("estimated_bytes").asLong();

    assertThat(stores.get("broadcast_bytes").asLong()).isGreaterThan(threshold);
    assertThat(
            explain("--threshold", threshold, "--shuffle-partitions", 2)
                .at("/dimensions/0/memory_warning")
                .asBoolean())
        .isTrue();
  }

  @Test
  @Tag("slow")
  void aFiftyMegabyteDimensionIsShuffledUnlessItProvesSmallAtRunTime() {
    Shop shop = withStoresOf(50_000_000);

    JsonNode plain = explain("--pipeline", shop.pipeline);
    assertThat(actual(plain).get(0)).isEqualTo("SortMergeJoin Inner");
    assertThat(plain.get("shuffles").asInt()).isEqualTo(2);

    String adaptive =
        Cli.call(
                "explain",
                "--orders",
                ORDERS,
                "--pipeline",
                shop.pipeline,
                "--adaptive",
                "--shuffle-partitions",
                2,
                "--where",
                "city = 'Lima'")
            .expect(0)
            .out();
    assertThat(adaptive)
        .containsSubsequence(
            "Planned, before adaptive execution", "SortMergeJoin", "Executed", "BroadcastHashJoin");
    assertThat(adaptive.substring(adaptive.indexOf("Executed"))).doesNotContain("SortMergeJoin");
  }

  @Test
  void groupingAndSortingShuffleOnlyPartialSumsAndATopNeedsNoRangeShuffle() {
    JsonNode sorted = explain("--group-by", "city");
    assertThat(shuffles(sorted))
        .satisfiesExactly(
            range -> assertThat(range).startsWith("Shuffle by range 3 rows"),
            hash -> assertThat(hash).startsWith("Shuffle by hash 36 rows"));
    assertThat(sorted.get("stages_in_plan").asInt()).isEqualTo(3);
    assertThat(sorted.get("stages_run").asInt()).isGreaterThan(3);

    assertThat(shuffles(explain("--group-by", "city", "--top", 2)))
        .singleElement()
        .asString()
        .startsWith("Shuffle by hash");
  }

  @Test
  void anyPipelineCanBeExplainedOnMadeUpOrdersOrItsOwn() {
    Shop shop = new Shop(0);
    shop.write("tills.csv", "till,floor_id,unused\n1,7,x\n2,7,y\n");
    shop.write("floors.csv", "floor_id,name\n7,Ground\n");
    shop.usePipeline(
        """
        fields: {id: string, till: int}
        id: id
        dimensions:
          - {path: tills.csv, join: {till: till}, columns: {floor_id: int}}
          - {path: floors.csv, join: {floor_id: floor_id}}
        """);

    assertThat(explain("--pipeline", shop.pipeline).get("rows_after").asInt()).isEqualTo(ORDERS);
    assertThat(
            explain(
                    "--pipeline",
                    shop.pipeline,
                    "--from",
                    shop.write("orders.csv", "id,till\na,1\nb,9\n"))
                .get("rows_after")
                .asInt())
        .isEqualTo(1);
  }

  private static Shop withStoresOf(int bytes) {
    Shop shop = new Shop(0);
    String name = "x".repeat(986);
    shop.edit(
        "dim_store.csv",
        stores ->
            IntStream.range(0, bytes / 1000)
                .mapToObj(i -> format("T%06d,%s,Cali\n", i, name))
                .collect(joining("", stores, "")));
    return shop;
  }

  private static JsonNode explain(Object... options) {
    JsonNode result =
        Cli.call(
                Stream.concat(
                        Stream.of(
                            "explain", "--json", "--orders", ORDERS, "--shuffle-partitions", 4),
                        Stream.of(options))
                    .toArray())
            .expect(0)
            .json();
    assertThat(result.get("joins"))
        .allSatisfy(
            join ->
                assertThat(join.get("predicted").asText())
                    .isEqualTo(join.get("actual").asText().replace(" Inner", "")));
    return result;
  }

  private static List<String> actual(JsonNode result) {
    return result.get("joins").findValuesAsText("actual");
  }

  private static List<String> shuffles(JsonNode result) {
    List<String> found = new ArrayList<>();
    for (JsonNode node = result.get("executed"); node != null; node = node.get("children").get(0)) {
      if (node.get("kind").asText().equals("shuffle")) {
        found.add(node.get("label").asText() + " " + node.get("figures").asText());
      }
    }
    return found;
  }
}
