package kiosko.tests.join;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import kiosko.producer.generate.Dirt;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class CompareTest {
  @Test
  @Tag("slow")
  void littleMemoryMakesSortMergeSpillAndMorePartitionsMakeTheSpillFall() {
    Path folder = Project.scratch("compare");
    JsonNode result =
        Cli.run(
                folder,
                "compare",
                "--orders",
                "400k",
                "--stores",
                500,
                "--products",
                500,
                "--memory",
                "16m",
                "--shuffle-partitions",
                "1,24",
                "--json",
                "--html",
                "page.html")
            .expect(0)
            .json();

    JsonNode runs = result.get("runs");
    assertThat(runs.findValuesAsText("strategy"))
        .containsExactly("broadcast", "sort-merge", "sort-merge", "shuffled hash");
    assertThat(result.get("rows_differing").asInt()).isZero();
    assertThat(result.get("orders").asInt()).isEqualTo(400_000);
    assertThat(runs.get(1).get("shuffled_bytes").asLong())
        .isGreaterThan(50 * runs.get(0).get("shuffled_bytes").asLong());
    assertThat(runs.get(1).get("spilled_bytes").asLong())
        .isGreaterThan(runs.get(2).get("spilled_bytes").asLong());
    assertThat(result.get("projection").toString())
        .contains(
            "over 200 partitions, 700 MB a task",
            "over 800 partitions, 175 MB a task",
            "40 executors moves 120 MB");
    assertThat(folder.resolve("page.html"))
        .content(UTF_8)
        .contains("0 rows differ", "not a measurement");
  }

  @Test
  void aTopicIsComparedAsAStream() {
    Shop shop = new Shop();
    shop.produce(2000, new Dirt(0, 0.05, 0.05, 0, 0.05));

    String printed =
        Cli.call(
                "compare",
                "--topic",
                shop.topic,
                "--bootstrap-server",
                TestKafka.connection(),
                "--shuffle-partitions",
                2)
            .expect(0)
            .out();

    assertThat(printed)
        .contains(
            "Revenue of 2,000 orders, as a stream",
            "By city and day, the results have 21 rows: 0 rows differ");
  }
}
