package kiosko.tests.pairs;

import static kiosko.tests.pairs.Features.Feature.DIMENSION;
import static kiosko.tests.pairs.Features.Feature.ERASE;
import static kiosko.tests.pairs.Features.Feature.NEW_COLUMN;
import static kiosko.tests.pairs.Features.Feature.OPTIMIZE;
import static kiosko.tests.pairs.Features.Feature.PUBLISH;
import static kiosko.tests.pairs.Features.Feature.RESTATE;
import static kiosko.tests.pairs.Features.Feature.S3;
import static kiosko.tests.pairs.Features.Feature.VERSIONS;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.StoredBytes;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestPostgres;
import kiosko.tests.fixture.TestS3;
import kiosko.tests.fixture.TestSparkCluster;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Takes shops of different features through one life: orders come, the pipeline grows, and the
 * tables are corrected. By default only the first few run. {@code -Dkiosko.pairs=SEED} runs enough
 * for every two features to meet.
 */
@Tag("slow")
class FeaturePairsTest {
  private static final Long ALL_FROM_SEED = Long.getLong("kiosko.pairs");
  private static final long SEED = ALL_FROM_SEED == null ? 1 : ALL_FROM_SEED;
  private static final String FORGOTTEN = "order-1003";
  private static final Set<String> USE_KAFKA = Set.of("enrich", "verify", "restate");

  private final Random random = new Random(SEED);
  private Features features;
  private PairedShop paired;
  private ExpectedTables expected;
  private final List<String> tableOptions = new ArrayList<>();
  private boolean isOnCluster;

  static Stream<Features> pairs() {
    return Features.coveringPairs(SEED).stream().limit(ALL_FROM_SEED == null ? 6 : Long.MAX_VALUE);
  }

  static Stream<Features> choices() {
    return ALL_FROM_SEED == null ? Stream.of() : Features.coveringChoices(SEED).stream();
  }

  @ParameterizedTest
  @MethodSource("pairs")
  void theFeaturesWorkTogether(Features chosen) throws Exception {
    run(chosen);
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("choices")
  void theFeaturesWorkOnACluster(Features chosen) throws Exception {
    try (TestSparkCluster cluster = new TestSparkCluster()) {
      isOnCluster = true;
      tableOptions.addAll(
          List.of(
              "--master",
              cluster.url(),
              "--conf",
              "spark.cores.max=1",
              "--conf",
              "spark.executor.extraJavaOptions=" + Cli.QUICK_JVM));
      run(chosen);
      assertThat(cluster.applicationsWithTasks()).isGreaterThan(4);
    }
  }

  private void run(Features chosen) throws Exception {
    try (TestPostgres database = chosen.is(DIMENSION, "postgres") ? new TestPostgres() : null;
        TestS3 s3 = chosen.has(S3) ? new TestS3() : null;
        PairedShop shop = new PairedShop(chosen, database)) {
      features = chosen;
      paired = shop;
      expected = new ExpectedTables(chosen);
      tableOptions.addAll(s3 == null ? List.of("--out", shop.shop.out.toString()) : s3.direct());
      enrichAndGrow();
      correct();
      assertTablesAsExpected();
    }
  }

  private void enrichAndGrow() throws Exception {
    paired.writePipeline(false);
    paired.writeProducts(expected.costs);
    List<Sale> first = sales(0, 30, 1);
    paired.shop.send(Orders.garbage());
    paired.send(first);
    Cli.call(paired.shop.command("check", List.of("--sample", "100"))).expect(0);
    expected.enrich(first);
    kiosko("enrich", "--once");

    expected.hasNewColumns = features.has(NEW_COLUMN);
    paired.writePipeline(expected.hasNewColumns);
    expected.costs.put("z", 30);
    paired.writeProducts(expected.costs);
    List<Sale> second = new ArrayList<>(sales(30, 40, 1));
    if (features.has(VERSIONS)) {
      second.addAll(sales(0, 15, 2));
    }
    // By offset, a repeat would be a new version.
    if (!features.is(VERSIONS, "offset")) {
      second.addAll(first.subList(0, 10));
    }
    enrich(second);
  }

  private void correct() throws Exception {
    if (features.has(OPTIMIZE)) {
      kiosko("optimize");
    }
    if (features.has(RESTATE)) {
      expected.costs.put("x", 50);
      paired.writeProducts(expected.costs);
      expected.restate("x");
      kiosko("restate", "--where", "sku = 'x'", "--yes");
    }
    String where = "email = '" + FORGOTTEN + "@example.com'";
    if (features.is(ERASE, "orders")) {
      expected.remove(FORGOTTEN);
      kiosko("erase", "--where", where, "--yes");
    } else if (features.is(ERASE, "columns")) {
      expected.blankEmail(FORGOTTEN);
      kiosko("erase", "--where", where, "--columns", "email", "--yes");
    }
    List<Sale> last = new ArrayList<>(sales(40, 45, 1));
    if (features.has(VERSIONS)) {
      last.addAll(sales(0, 6, 3));
    } else if (features.is(ERASE, "orders")) {
      last.addAll(sales(3, 4, 1));
    }
    enrich(last);
  }

  private void assertTablesAsExpected() throws Exception {
    JsonNode verdict = kiosko("verify", "--json").json();
    assertThat(verdict.get("malformed").asInt()).isEqualTo(1);
    assertThat(rowsOf("enriched" + (features.has(VERSIONS) ? " where not deleted" : "")))
        .containsExactlyInAnyOrderElementsOf(expected.enriched());
    if (features.has(VERSIONS)) {
      assertThat(rowsOf("current")).containsExactlyInAnyOrderElementsOf(expected.current());
    }
    assertThat(kiosko("report", "--by", "day", "--json").json().at("/total/revenue").asLong())
        .isEqualTo(expected.margin());
    if (features.has(PUBLISH)) {
      assertThat(verdict.at("/published/rows_behind").asText()).isEqualTo("0");
      assertThat(TestKafka.committedRecords(paired.outputTopic()))
          .hasSizeGreaterThanOrEqualTo(expected.enriched().size());
    }
    if (features.has(ERASE) && !features.has(S3)) {
      assertThat(StoredBytes.filesWith(paired.shop.folder.resolve("out"), FORGOTTEN + "@"))
          .isEmpty();
    }
  }

  private void enrich(List<Sale> sales) {
    paired.send(sales);
    expected.enrich(sales);
    kiosko("enrich", "--once");
  }

  /**
   * Some are tests, some need a product that comes later, and some later versions are deletions.
   */
  private List<Sale> sales(int from, int to, int version) {
    List<Sale> sales = new ArrayList<>();
    for (int number = from; number < to; number++) {
      boolean isTest = number % 7 == 6;
      sales.add(
          new Sale(
              "order-" + (1000 + number),
              version,
              1 + random.nextInt(28),
              random
                  .ints(1 + random.nextInt(3), 0, 5)
                  .mapToObj(i -> "" + "xxyyz".charAt(i))
                  .toList(),
              isTest,
              version > 1 && !isTest && random.nextInt(4) == 0));
    }
    return sales;
  }

  private List<String> rowsOf(String table) {
    return kiosko("sql", "--csv", "select " + expected.columns() + " from " + table)
        .out()
        .lines()
        .skip(1)
        .toList();
  }

  @CanIgnoreReturnValue
  private Cli.Result kiosko(String command, String... arguments) {
    List<Object> words = new ArrayList<>(List.of(command, "--pipeline", paired.shop.pipeline));
    if (USE_KAFKA.contains(command)) {
      words.addAll(List.of("--bootstrap-server", TestKafka.connection()));
    }
    words.addAll(tableOptions);
    words.addAll(List.of(arguments));
    return (isOnCluster ? Cli.run(paired.shop.folder, words.toArray()) : Cli.call(words.toArray()))
        .expect(0);
  }
}
