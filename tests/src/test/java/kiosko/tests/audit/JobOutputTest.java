package kiosko.tests.audit;

import static kiosko.tests.fixture.Orders.garbage;
import static kiosko.tests.fixture.Orders.order;
import static kiosko.tests.fixture.Orders.orderAt;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import kiosko.audit.foreign.Guarantee;
import kiosko.audit.foreign.OutputAudit;
import kiosko.audit.foreign.OutputSpec;
import kiosko.audit.foreign.OutputVerdict;
import kiosko.schemas.Background;
import kiosko.schemas.StopSignal;
import kiosko.schemas.kafka.Offsets;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestRegistry;
import kiosko.tests.fixture.TestSpark;
import org.apache.avro.Schema;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code verify --job-output}, on outputs whose faults are known because the test wrote them. */
class JobOutputTest {
  @AutoClose private final Shop shop = new Shop(1);
  @AutoClose private final Shop output = new Shop(1);
  private final Path table = Project.scratch("output");

  @BeforeEach
  void sendThreeOrdersAndSomeDirt() {
    shop.send(order("a"), order("b"), order("c"), order("c"), orderAt("u", "S09"), garbage());
  }

  @ParameterizedTest
  @CsvSource({
    "a b c,       exactly_once,  0, 0, 0, 0",
    "c b a c u,   exactly_once,  0, 0, 0, 1",
    "a a b c c c, at_least_once, 0, 2, 0, 1",
    "a c,         at_most_once,  1, 0, 0, 0",
    "a a c,       neither,       1, 1, 0, 0",
    "a b c x,     neither,       0, 0, 1, 0"
  })
  void theVerdictCountsResentOrdersApartFromTheJobsOwnDoubles(
      String ids, String expected, int missing, int doubled, int wrong, int passedOn) {
    // The input's fields, and then whatever the job adds.
    output.send(
        Stream.of(ids.split(" "))
            .map(id -> Bytes.concat(order(id), garbage()))
            .toArray(byte[][]::new));

    JsonNode verdict =
        verify("topic:" + output.topic).expect(expected.equals("exactly_once") ? 0 : 1).json();

    assertThat(verdict.get("verdict").asText()).isEqualTo(expected);
    assertThat(
            counts(
                verdict,
                "missing",
                "doubled",
                "wrong",
                "passed_on",
                "records",
                "duplicate",
                "unmatched",
                "malformed",
                "pending"))
        .containsExactly(missing, doubled, wrong, passedOn, 6, 1, 1, 1, 0);
    assertThat(verdict.get("examples").findValuesAsText("order"))
        .hasSize(missing + doubled + wrong);
  }

  @Test
  void anAbortedRowIsNotReadAndAnOpenTransactionIsNeverALoss() {
    try (KafkaProducer<byte[], byte[]> job =
        TestKafka.producer(Map.of("transactional.id", output.topic))) {
      job.initTransactions();
      output.send(order("a"), order("b"));
      for (String id : List.of("a", "c")) {
        job.beginTransaction();
        assertThat(job.send(new ProducerRecord<>(output.topic, order(id))))
            .succeedsWithin(Duration.ofMinutes(1));
        if (id.equals("a")) {
          job.abortTransaction();
        }
      }

      JsonNode open = verify("topic:" + output.topic, "--max-wait", "1s").expect(1).json();
      assertThat(open.get("doubt").asText()).contains("open transaction");
      assertThat(counts(open, "missing", "pending", "doubled")).containsExactly(0, 1, 0);

      job.commitTransaction();
    }
    TestKafka.awaitStable(output.topic);
    verify("topic:" + output.topic).expect(0);
  }

  @Test
  void anOrderThatTheProducerResentAfterAnAbortIsNotTheJobsOwnDouble() {
    try (KafkaProducer<byte[], byte[]> upstream =
        TestKafka.producer(Map.of("transactional.id", shop.topic))) {
      upstream.initTransactions();
      upstream.beginTransaction();
      assertThat(upstream.send(new ProducerRecord<>(shop.topic, order("d"))))
          .succeedsWithin(Duration.ofMinutes(1));
      upstream.abortTransaction();
    }
    shop.send(order("d"));
    TestKafka.awaitStable(shop.topic);
    output.send(order("a"), order("b"), order("c"), order("d"), order("d"));

    JsonNode verdict = verify("topic:" + output.topic).expect(0).json();

    assertThat(counts(verdict, "doubled", "passed_on")).containsExactly(0, 1);
    assertThat(verdict.get("notes").toString()).contains("read_committed");
  }

  @ParameterizedTest
  @CsvSource({
    "b c, EXACTLY_ONCE, 1, 0, 0",
    "a b, INCONCLUSIVE, 0, 1, 0",
    "c, AT_MOST_ONCE, 1, 0, 1"
  })
  void inASimulationOrdersBeforeTheJobsStartOrLeftInItsBufferAreNotLost(
      String ids, Guarantee expected, int skipped, int pending, int missing) {
    output.send(Stream.of(ids.split(" ")).map(Orders::order).toArray(byte[][]::new));
    OutputSpec spec =
        new OutputSpec(OutputSpec.Kind.TOPIC, output.topic, null, null, null, List.of());

    try (OutputAudit audit =
        new OutputAudit(
            TestKafka.cluster(),
            shop.topic,
            PipelineFile.load(shop.pipeline),
            spec,
            new OutputAudit.Patience(Duration.ZERO, Duration.ZERO),
            new StopSignal())) {
      OutputVerdict verdict = audit.onceSettled(Offsets.of(Map.of(0, 1L)), Optional::empty);

      assertThat(verdict.guarantee()).isEqualTo(expected);
      assertThat(
              List.of(
                  verdict.ledger().skipped(),
                  verdict.ledger().pending(),
                  verdict.ledger().missing()))
          .containsExactly((long) skipped, (long) pending, (long) missing);
    }
  }

  @Test
  void outputThatIsStillGrowingIsInconclusive() {
    StopSignal stop = new StopSignal();
    output.send(order("a"));
    Background<?> job =
        new Background<>(
            "job",
            () -> {
              for (; !stop.isRaised(); stop.pause(Duration.ofMillis(50))) {
                output.send(order("a"));
              }
              return stop;
            });

    JsonNode verdict =
        verify("topic:" + output.topic, "--settle", "3s", "--max-wait", "1s").expect(1).json();
    stop.raise();
    job.rethrow();

    assertThat(verdict.get("doubt").asText()).contains("still growing");
    assertThat(counts(verdict, "missing", "pending")).containsExactly(0, 2);
  }

  @Test
  void aMisreadOutputGetsAdviceAndNoVerdict() {
    output.sendJson(
        Stream.of("a", "b", "c")
            .map(id -> "{\"sale\":{\"Order ID\":\"" + id + "\"}}")
            .toArray(String[]::new));

    JsonNode misread = verify("topic:" + output.topic).expect(1).json();
    assertThat(misread.get("verdict").asText()).isEqualTo("inconclusive");
    assertThat(misread.at("/examples/0/problem").asText()).contains("--job-output-format json");

    verify(
            "topic:" + output.topic,
            "--job-output-format",
            "json",
            "--job-id-field",
            "sale.order_id")
        .expect(0);
  }

  @Test
  void recordsOfAnotherSchemaAreReadByItsFileOrItsRegistry() {
    String schema =
        "{\"type\":\"record\",\"name\":\"E\",\"fields\":[{\"name\":\"city\",\"type\":\"string\"},{\"name\":\"order_id\",\"type\":[\"null\",\"string\"]}]}";
    try (TestRegistry registry = new TestRegistry();
        Shop framed = new Shop(1)) {
      for (String id : List.of("a", "b", "c")) {
        output.send(Orders.avro(new Schema.Parser().parse(schema), "Lima", id));
        framed.send(registry.framed(schema, "Lima", id));
      }

      verify("topic:" + output.topic, "--job-output-schema", shop.write("e.avsc", schema))
          .expect(0);
      verify("topic:" + framed.topic, "--job-output-registry", registry.url()).expect(0);
    }
  }

  @Test
  void parquetFilesInProgressAreIgnored() throws IOException {
    for (String name :
        List.of(
            "day=1/part-0-0",
            "day=1/.part-0-1.inprogress.7",
            "_temporary/0/part-1.parquet",
            "part-2.parquet.tmp")) {
      Files.createDirectories(table.resolve(name).getParent());
      DuckDb.run(
          "COPY (SELECT unnest(['a', 'b', 'c']) AS \"Order_Id\") TO '"
              + table.resolve(name)
              + "' (FORMAT parquet)");
    }
    Project.write(table.resolve("day=1/part-torn.parquet"), "PAR1 and then the kill");

    assertThat(verify("parquet:" + table).expect(0).out()).contains("part-torn.parquet");
    assertThat(verify("parquet:" + table, "--job-id-field", "orderid").expect(2).err())
        .contains("Did you mean Order_Id?");
  }

  @Test
  void ofSparksFileSinkOnlyTheFilesInItsLogCount() {
    for (String name : List.of("part-0.parquet", "part-orphan.parquet")) {
      DuckDb.run(
          "COPY (SELECT unnest(['a', 'b', 'c']) AS order_id) TO '" + table.resolve(name) + "'");
    }
    assertThat(verify("parquet:" + table).expect(1).json().get("doubled").asInt()).isEqualTo(2);

    Project.write(
        table.resolve("_spark_metadata/0"),
        "v1\n{\"path\":\"file:///elsewhere/part-0.parquet\",\"action\":\"add\"}");
    verify("parquet:" + table).expect(0);
  }

  @Test
  void aDeltaTableIsReadAsItsLogHasIt() {
    TestSpark.onDelta(
        table,
        "CREATE TABLE %s USING delta AS SELECT explode(array('a', 'b', 'c', 'x')) AS order_id");
    TestSpark.onDelta(table, "DELETE FROM %s WHERE order_id = 'x'");

    verify("delta:" + table).expect(0);
    assertThat(verify("parquet:" + table).expect(2).err()).contains("Give it as delta:DIR");
  }

  @Test
  void whatRetentionRemovedIsNeitherLostNorWrong() {
    output.send(order("a"), order("b"), order("c"));
    TestKafka.deleteRecordsBefore(shop.topic, 0, 1);
    assertThat(counts(verify("topic:" + output.topic).expect(0).json(), "expired", "wrong"))
        .containsExactly(1, 0);

    TestKafka.deleteRecordsBefore(output.topic, 0, 2);
    assertThat(verify("topic:" + output.topic).expect(1).json().get("doubt").asText())
        .contains("Retention has removed");
  }

  private Cli.Result verify(String where, Object... more) {
    return Cli.call(
        shop.command("verify", List.of("--job-output", where, "--settle", "1s", "--json"), more));
  }

  private static List<Integer> counts(JsonNode verdict, String... keys) {
    return Stream.of(keys).map(key -> verdict.get(key).asInt()).toList();
  }
}
