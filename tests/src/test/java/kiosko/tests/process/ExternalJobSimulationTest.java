package kiosko.tests.process;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import kiosko.core.kafka.KafkaConnection;
import kiosko.core.kafka.RangeReader;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.Waiting;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class ExternalJobSimulationTest {
  /** Where Kafka's record batch format keeps the compression codec. */
  private static final int BATCH_ATTRIBUTES = 22;

  private static final int CODEC_BITS = 0b111;

  @Test
  void aJobThatExitsOrNeverWritesIsReportedAsThatAndNotAsLosing() {
    String idle =
        "ls \"$KIOSKO_SCHEMA\" \"$KIOSKO_DIMENSIONS/dim_store.csv\" && ls -d \"$KIOSKO_STATE_DIR\" && echo \"$KIOSKO_BOOTSTRAP_SERVERS $KIOSKO_TOPIC $KIOSKO_OUTPUT\" && sleep 600";
    try (Cli silent = simulate(idle);
        Cli exiting = simulate("echo out of cheese; exit 7")) {
      JsonNode never = silent.finish().expect(1).json();
      JsonNode exited = exiting.finish().expect(1).json();

      assertThat(never.get("doubt").asText()).contains("never wrote");
      assertThat(never.path("job_log_tail").toString()).contains("dim_store.csv", "/rows");
      assertThat(Project.read(Path.of(never.get("job_log").asText())))
          .containsPattern("127.0.0.1:\\d+ orders /.*/rows\n");
      assertThat(exited.get("doubt").asText())
          .contains("exited by itself with code 7", "out of cheese");
      assertThat(List.of(never, exited))
          .allMatch(
              verdict ->
                  verdict.get("verdict").asText().equals("inconclusive")
                      && verdict.get("missing").asInt() == 0);
    }
  }

  @Test
  void theProducerIsKilledWhileItHasOrdersLeftAndSendsThemUncompressed() throws IOException {
    JsonNode verdict =
        copyElsewhere(
                Duration.ZERO, "--faults", "kill-producer", "--orders=6k", "--rate=1M", "--keep")
            .expect(1)
            .json();

    assertThat(verdict.get("doubt").asText())
        .as("no fault was aimed at the job")
        .contains("Nothing was lost or doubled");

    // At this rate, all orders that are released are sent at once.
    assertThat(verdict.at("/faults/0/fired").asBoolean()).isTrue();
    assertThat(verdict.at("/faults/0/at_order").asInt()).isLessThan(6000);
    byte[] segment =
        Files.readAllBytes(
            Path.of(verdict.get("job_log").asText())
                .resolveSibling(".kafka/data/orders-0/00000000000000000000.log"));
    assertThat(segment[BATCH_ATTRIBUTES] & CODEC_BITS).as("the first batch's codec").isZero();
  }

  @Test
  void aKillThatMissesAJobWhichWritesSeldomIsNoticed() {
    JsonNode verdict =
        copyElsewhere(Duration.ofSeconds(4), "--faults", "kill-job", "--duration=6s")
            .expect(1)
            .json();

    assertThat(verdict.get("doubt").asText()).contains("still connected to Kafka after the kill");
  }

  @ParameterizedTest
  @CsvSource({"TERM, Stopped before the verdict", "KILL, Starting the broker"})
  void nothingThatItStartedOutlivesIt(String signal, String lastWords) throws Exception {
    String withAGroupOfItsOwn =
        "bash -c 'set -m; sleep 600 & wait' & sleep 2; touch started; sleep 600";
    Path folder = Project.scratch("external-job");
    try (Cli run =
        Cli.start(folder, "simulate", "--job", withAGroupOfItsOwn, "--job-output=topic:copied")) {
      run.awaitFile(folder.resolve("started"));
      List<ProcessHandle> started = run.process().descendants().toList();
      assertThat(started)
          .filteredOn(it -> it.info().command().orElse("").endsWith("java"))
          .as("the broker and the producer")
          .hasSize(2);

      new ProcessBuilder("sh", "-c", "kill -" + signal + " " + run.process().pid())
          .start()
          .waitFor();

      assertThat(run.finish().err()).contains(lastWords);
      // One that is dead, but not yet reaped, has no command.
      Waiting.until(() -> started.stream().allMatch(it -> it.info().command().isEmpty()));
    }
  }

  /** Tests a job that runs in this JVM, where no kill reaches it. */
  private static Cli.Result copyElsewhere(Duration betweenWrites, Object... options) {
    Path folder = Project.scratch("external-job");
    Path address = folder.resolve("address");
    Stream<String> common =
        Stream.of(
            "simulate",
            "--job=echo $KIOSKO_BOOTSTRAP_SERVERS > next && mv next address",
            "--job-kill=true",
            "--job-output=topic:copied",
            "--settle=4s",
            "--json");
    ExecutorService job = Executors.newSingleThreadExecutor();
    try (Cli simulation = Cli.start(folder, Stream.concat(common, Stream.of(options)).toArray())) {
      simulation.awaitFile(address);
      KafkaConnection kafka = KafkaConnection.to(Project.read(address).strip());
      Future<?> unused = job.submit(() -> copyUntilInterrupted(kafka, betweenWrites));
      return simulation.finish();
    } finally {
      job.shutdownNow();
    }
  }

  private static void copyUntilInterrupted(KafkaConnection kafka, Duration betweenWrites) {
    KafkaProducer<byte[], byte[]> producer =
        new KafkaProducer<>(
            kafka.config(Map.of(), Map.of()), new ByteArraySerializer(), new ByteArraySerializer());
    try (KafkaConsumer<byte[], byte[]> consumer =
        RangeReader.newConsumer(kafka, IsolationLevel.READ_COMMITTED)) {
      consumer.assign(
          consumer.partitionsFor("orders").stream()
              .map(info -> new TopicPartition("orders", info.partition()))
              .toList());
      consumer.seekToBeginning(List.of());
      while (true) {
        List<byte[]> values = new ArrayList<>();
        Instant write = Instant.now().plus(betweenWrites);
        do {
          consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
        } while (Instant.now().isBefore(write));
        for (byte[] value : values) {
          Future<?> unused = producer.send(new ProducerRecord<>("copied", value));
        }
      }
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  private static Cli simulate(String job) {
    return Cli.start(
        Project.scratch("external-job"),
        "simulate",
        "--job",
        job,
        "--job-output",
        "parquet:rows",
        "--job-timeout",
        "4s",
        "--json");
  }
}
