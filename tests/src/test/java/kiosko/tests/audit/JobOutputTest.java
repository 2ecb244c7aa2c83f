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
import java.util.Set;
import java.util.stream.Stream;
import kiosko.core.kafka.Offsets;
import kiosko.core.time.Background;
import kiosko.core.time.StopSignal;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.output.Allowance;
import kiosko.simulator.output.Guarantee;
import kiosko.simulator.output.OutputAudit;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.output.OutputVerdict;
import kiosko.simulator.output.RunHistory;
import kiosko.simulator.reference.PipelineSql;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.DuckDb;
import kiosko.tests.fixture.Orders;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Shop;
import kiosko.tests.fixture.SkippedTime;
import kiosko.tests.fixture.TestKafka;
import kiosko.tests.fixture.TestRegistry;
import kiosko.tests.fixture.TestSpark;
import kiosko.tests.fixture.Waiting;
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
    "c b a u,     exactly_once,  0, 0, 0, 0",
    "c b a c u,   at_least_once, 0, 0, 0, 1",
    "a a b c c c, at_least_once, 0, 2, 0, 1",
    "a c,         at_most_once,  1, 0, 0, 0",
    "a a c,       neither,       1, 1, 0, 0",
    "a b c x,     neither,       0, 0, 1, 0"
  })
  void theVerdictCountsResentOrdersApartFromTheJobsOwnDoubles(
      String ids, String expected, int missing, int doubled, int wrong, int resendsRepeated) {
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
        .containsExactly(missing, doubled, wrong, resendsRepeated, 6, 1, 1, 1, 0);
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
  void resentOrdersPassOnlyIfTheUserAllowsThem() {
    write("a b c c");
    assertThat(verify("topic:" + output.topic).expect(1).json().get("notes").toString())
        .contains("--job-allow resends");
    verify("topic:" + output.topic, "--job-allow", "resends").expect(0);

    write("c");
    verify("topic:" + output.topic, "--job-allow", "resends").expect(1);
  }

  @Test
  void aJobThatWritesAnAbortedOrderAndItsResendHasDoubledIt() {
    sendAndAbort(shop.topic, "d");
    shop.send(order("d"));
    write("a b c d d");

    JsonNode verdict = verify("topic:" + output.topic).expect(1).json();

    assertThat(verdict.get("verdict").asText()).isEqualTo("at_least_once");
    assertThat(counts(verdict, "doubled", "passed_on")).containsExactly(1, 0);
    assertThat(verdict.get("notes").toString()).contains("isolation.level=read_committed");
  }

  @ParameterizedTest
  @CsvSource({"input", "output"})
  void whatWaitsBehindAnOpenTransactionIsNotOverlooked(String side) {
    Shop held = side.equals("input") ? shop : output;
    write("a b c");
    try (KafkaProducer<byte[], byte[]> stuck = begin(held.topic, "x")) {
      // In the input this order is lost, and in the output it is doubled.
      held.send(order(side.equals("input") ? "d" : "a"));

      assertThat(doubt(output)).contains("open transaction");
      stuck.abortTransaction();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "b c, 1, INCONCLUSIVE, 1, 0, 0",
    "a b, 1, INCONCLUSIVE, 0, 1, 0",
    "c,   1, AT_MOST_ONCE, 1, 0, 1",
    "a c, 2, AT_MOST_ONCE, 0, 0, 1"
  })
  void inASimulationOrdersBeforeTheJobsStartOrLeftInItsBufferAreNeitherLostNorPassed(
      String ids, long firstWrite, Guarantee expected, long skipped, long pending, long missing) {
    write(ids);

    OutputVerdict verdict = onceSettled(Offsets.of(Map.of(0, firstWrite)));

    assertThat(verdict.guarantee()).isEqualTo(expected);
    assertThat(
            List.of(
                verdict.audit().skipped(), verdict.audit().pending(), verdict.audit().missing()))
        .containsExactly(skipped, pending, missing);
  }

  @Test
  void aJobThatNeverReadsAnAddedPartitionHasLostItsOrders() {
    TestKafka.admin().growTo(shop.topic, 2);
    Waiting.until(() -> TestKafka.admin().require(shop.topic).partitions() == 2);
    try (KafkaProducer<byte[], byte[]> producer = TestKafka.producer(Map.of())) {
      assertThat(producer.send(new ProducerRecord<>(shop.topic, 1, null, order("d"))))
          .succeedsWithin(Duration.ofMinutes(1));
    }
    write("a b");
    assertThat(onceSettled(Offsets.NONE).guarantee())
        .as("while the job holds back orders of a partition that it does read")
        .isEqualTo(Guarantee.INCONCLUSIVE);

    write("c");
    OutputVerdict verdict = onceSettled(Offsets.NONE);

    assertThat(verdict.guarantee()).isEqualTo(Guarantee.AT_MOST_ONCE);
    assertThat(verdict.audit().missing()).isEqualTo(1);
    assertThat(verdict.audit().notes())
        .singleElement()
        .asString()
        .contains("partition 1", "new partitions");
  }

  @Test
  void aResendWhoseOriginalCameOutOfAnotherPartitionDoesNotMakeABufferedOrderLost() {
    TestKafka.admin().growTo(shop.topic, 2);
    Waiting.until(() -> TestKafka.admin().require(shop.topic).partitions() == 2);
    try (KafkaProducer<byte[], byte[]> producer = TestKafka.producer(Map.of())) {
      assertThat(producer.send(new ProducerRecord<>(shop.topic, 1, null, order("e"))))
          .succeedsWithin(Duration.ofMinutes(1));
    }
    shop.send(order("buffered"), order("e"));
    write("a b c e");

    assertThat(onceSettled(Offsets.NONE).guarantee()).isEqualTo(Guarantee.INCONCLUSIVE);

    shop.send(order("f"));
    write("f");
    assertThat(onceSettled(Offsets.NONE).guarantee()).isEqualTo(Guarantee.AT_MOST_ONCE);
  }

  @Test
  void aJobThatKeepsSomeUnmatchedOrdersAndLacksOthersGetsNoPass() {
    shop.send(orderAt("v", "S09"), Orders.avro(Orders.SCHEMA, "p", 7, "S01", "P999", 1, 1.0, 0L));
    write("a b c u");
    assertThat(doubt(output)).contains("lacks 1 unmatched order");

    // It may keep those of one dimension and drop those of another.
    shop.send(Orders.avro(Orders.SCHEMA, "both", 7, "S09", "P999", 1, 1.0, 0L));
    write("v");
    verify("topic:" + output.topic).expect(0);
  }

  @Test
  void anInputThatThePipelineMostlyRejectsGetsNoPass() {
    shop.send(Orders.many(1000, i -> orderAt("n" + i, "S09")));
    write("a b c");

    assertThat(doubt(output)).contains("max_rejected", "1,002");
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
        output.send(Orders.avro(new Schema.Parser().parse(schema), "Bogota", id));
        framed.send(registry.framed(schema, "Bogota", id));
      }

      verify("topic:" + output.topic, "--job-output-schema", shop.write("e.avsc", schema))
          .expect(0);
      verify("topic:" + framed.topic, "--job-output-registry", registry.url()).expect(0);
    }
  }

  @Test
  void parquetFilesInProgressAreIgnored() throws IOException {
    for (String name :
        List.of("day=1/part-0-0", "day=1/.part-0-1.inprogress.7", "_temporary/0/part-1.parquet")) {
      Files.createDirectories(table.resolve(name).getParent());
      DuckDb.run(
          "COPY (SELECT unnest(['a', 'b', 'c']) AS \"Order_Id\") TO '"
              + table.resolve(name)
              + "' (FORMAT parquet)");
    }
    Project.write(table.resolve("part-2.parquet.tmp"), "PAR1 and more to come");
    Project.write(table.resolve("SUCCESS"), "");

    verify("parquet:" + table).expect(0);
    assertThat(verify("parquet:" + table, "--job-id-field", "orderid").expect(2).err())
        .contains("Did you mean Order_Id?");
  }

  @ParameterizedTest
  @CsvSource({"part-1.parquet, false", "part-1.parquet.tmp, true"})
  void aLeftoverFileThatReadersOfTheFolderWouldMeetGetsNoPass(String name, boolean whole) {
    writeParquet("part-0.parquet");
    if (whole) {
      writeParquet(name);
    } else {
      Project.write(table.resolve(name), "PAR1 and then the kill");
    }

    JsonNode verdict = verify("parquet:" + table).expect(1).json();
    assertThat(verdict.get("verdict").asText()).isEqualTo("inconclusive");
    assertThat(verdict.get("doubt").asText()).contains(name);
    verify("parquet:" + table, "--job-allow", "leftovers").expect(0);
  }

  @Test
  void ofSparksFileSinkOnlyTheFilesInItsLogCount() {
    writeParquet("part-0.parquet");
    writeParquet("part-orphan.parquet");
    assertThat(verify("parquet:" + table).expect(1).json().get("doubled").asInt()).isEqualTo(2);

    Project.write(
        table.resolve("_spark_metadata/0"),
        "v1\n{\"path\":\"file:///elsewhere/part-0.parquet\",\"action\":\"add\"}");
    assertThat(verify("parquet:" + table).expect(0).out()).contains("part-orphan.parquet");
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
  void theFilesOfADeltaTableAreNotReadAsParquetFromAboveOrBelow() {
    Path delta = table.resolve("orders");
    TestSpark.onDelta(
        delta,
        "CREATE TABLE %s USING delta PARTITIONED BY (day) AS SELECT explode(array('a', 'b', 'c')) AS order_id, 1 AS day");
    TestSpark.onDelta(delta, "DELETE FROM %s");

    for (Path folder : List.of(delta.resolve("day=1"), table)) {
      assertThat(verify("parquet:" + folder).expect(2).err()).contains("Delta table");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "a b c,       inconclusive,  1, 0, 0",
    "b c,         inconclusive,  0, 0, 0",
    "a b c x y,   neither,       1, 2, 0",
    "b c aborted, neither,       0, 1, 0",
    "a a b c,     at_least_once, 1, 0, 1"
  })
  void oneExpiredRecordExcusesOneRowAtMostAndIsNoPass(
      String ids, String expected, int expired, int wrong, int doubled) {
    sendAndAbort(shop.topic, "aborted");
    TestKafka.deleteRecordsBefore(shop.topic, 0, 1);
    write(ids);

    JsonNode verdict = verify("topic:" + output.topic).expect(1).json();

    assertThat(verdict.get("verdict").asText()).isEqualTo(expected);
    assertThat(counts(verdict, "expired", "wrong", "doubled"))
        .containsExactly(expired, wrong, doubled);
    verify("topic:" + output.topic, "--job-allow", "retention")
        .expect(expected.equals("inconclusive") ? 0 : 1);
  }

  @Test
  void whatRetentionRemovedFromTheOutputMayHaveBeenADoubleOrAnAbsentOrder() {
    write("a a b c");
    TestKafka.deleteRecordsBefore(output.topic, 0, 1);
    assertThat(doubt(output)).contains("Retention", output.topic);
    verify("topic:" + output.topic, "--job-allow", "retention").expect(0);

    TestKafka.deleteRecordsBefore(output.topic, 0, 2);
    assertThat(doubt(output, Allowance.RETENTION)).contains("may have been there");
  }

  @Test
  void aCompactedOutputPassesOnlyWhileItsOffsetsShowThatNothingIsGone() {
    try (Shop compacted = new Shop(0)) {
      TestKafka.admin().ensure(compacted.topic, 1, Map.of("cleanup.policy", "compact"));
      compacted.send(order("a"), order("b"), order("c"));
      verify("topic:" + compacted.topic).expect(0);

      // To a reader, this leaves the same gap as the log cleaner does.
      sendAndAbort(compacted.topic, "a");

      assertThat(doubt(compacted)).contains("compacted");
      verify("topic:" + compacted.topic, "--job-allow", "compaction").expect(0);
    }
  }

  @Test
  void aRowWhoseRecordCompactionMayHaveRemovedIsNotCalledWrong() {
    TestKafka.admin().delete(shop.topic);
    TestKafka.admin().ensure(shop.topic, 1, Map.of("cleanup.policy", "compact"));
    // To a reader, this leaves the same gap as the log cleaner does.
    sendAndAbort(shop.topic, "x");
    shop.send(order("a"));
    write("gone a");

    assertThat(doubt(output)).contains("compacted");
    verify("topic:" + output.topic, "--job-allow", "compaction").expect(0);
  }

  private void write(String ids) {
    output.send(Stream.of(ids.split(" ")).map(Orders::order).toArray(byte[][]::new));
  }

  private void writeParquet(String name) {
    DuckDb.run(
        "COPY (SELECT unnest(['a', 'b', 'c']) AS order_id) TO '"
            + table.resolve(name)
            + "' (FORMAT parquet)");
  }

  /** A producer with this order in an open transaction. */
  private static KafkaProducer<byte[], byte[]> begin(String topic, String id) {
    KafkaProducer<byte[], byte[]> producer = TestKafka.producer(Map.of("transactional.id", topic));
    producer.initTransactions();
    producer.beginTransaction();
    assertThat(producer.send(new ProducerRecord<>(topic, new byte[] {'k'}, order(id))))
        .succeedsWithin(Duration.ofMinutes(1));
    return producer;
  }

  private static void sendAndAbort(String topic, String id) {
    try (KafkaProducer<byte[], byte[]> producer = begin(topic, id)) {
      producer.abortTransaction();
    }
    TestKafka.awaitStable(topic);
  }

  /** The verdict as a simulation asks for it. */
  private OutputVerdict onceSettled(Offsets firstWrite) {
    try (OutputAudit audit = audit(output, Duration.ZERO)) {
      return audit.onceSettled(
          new RunHistory(firstWrite, List.of(), false, Optional::empty), Optional::empty);
    }
  }

  /** Why {@code verify} finds the topic inconclusive. */
  private String doubt(Shop written, Allowance... allowed) {
    try (OutputAudit audit = audit(written, Duration.ofSeconds(1), allowed)) {
      OutputVerdict verdict = audit.ofOrdersSoFar(progress -> {});
      assertThat(verdict.ok()).isFalse();
      assertThat(verdict.guarantee()).isEqualTo(Guarantee.INCONCLUSIVE);
      return verdict.inconclusiveReason();
    }
  }

  private OutputAudit audit(Shop written, Duration timeout, Allowance... allowed) {
    return new OutputAudit(
        TestKafka.admin(),
        shop.topic,
        PipelineFile.load(shop.pipeline),
        PipelineSql.NONE,
        new OutputSpec(
            OutputSpec.Kind.TOPIC,
            written.topic,
            null,
            null,
            null,
            null,
            List.of(),
            null,
            Set.of(allowed)),
        new OutputAudit.SettleTimeouts(timeout, timeout),
        new StopSignal(),
        new SkippedTime());
  }

  private Cli.Result verify(String where, Object... more) {
    return Cli.call(
        shop.command("verify", List.of("--job-output", where, "--settle", "1s", "--json"), more));
  }

  private static List<Integer> counts(JsonNode verdict, String... keys) {
    return Stream.of(keys).map(key -> verdict.get(key).asInt()).toList();
  }
}
