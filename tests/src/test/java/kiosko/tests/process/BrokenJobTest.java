package kiosko.tests.process;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import kiosko.simulator.process.ChildProcess;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A job that commits its offsets a millisecond after it writes, under several seeds. */
@Tag("slow")
class BrokenJobTest {
  @Test
  void itFailsWithEachSeedAndTheSummaryNamesTheWindow() {
    Path folder = Project.scratch("broken-job");
    String job =
        ChildProcess.javaCommand(List.of(Cli.QUICK_JVM), CommitsAfterWriting.class).stream()
            .map(word -> "'" + word + "'")
            .collect(joining(" "));

    String summary =
        Cli.run(
                folder,
                "simulate",
                "--job",
                job,
                "--job-output=topic:copied",
                "--faults=kill-job",
                "--orders=10k",
                "--seeds=1..2",
                "--junit=report.xml",
                "--html=page.html")
            .expect(1)
            .out();

    String window = "killed after it wrote and before it committed its offsets";
    assertThat(summary)
        .contains(
            "FAIL: of 2 seeds, 0 passed, 2 failed",
            window,
            "The usual cure",
            "is in the output 2 times",
            "Not checked: any field but the id")
        .doesNotContain("report.xml")
        .endsWith("--seed 1\n");
    assertThat(Project.read(folder.resolve("report.xml"))).contains("failures=\"2\"", window);
    assertThat(Project.read(folder.resolve("page.html"))).contains("2 failed", window);
  }

  public static final class CommitsAfterWriting {
    public static void main(String[] arguments) {
      Map<String, Object> settings =
          Map.of(
              "bootstrap.servers",
              System.getenv("KIOSKO_BOOTSTRAP_SERVERS"),
              "group.id",
              "copier",
              "auto.offset.reset",
              "earliest",
              "enable.auto.commit",
              false,
              "isolation.level",
              "read_committed");
      try (var consumer =
              new KafkaConsumer<>(
                  settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
          var producer =
              new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
        consumer.subscribe(List.of(System.getenv("KIOSKO_TOPIC")));
        while (true) {
          for (var record : consumer.poll(Duration.ofMillis(200))) {
            var unused =
                producer.send(new ProducerRecord<>(System.getenv("KIOSKO_OUTPUT"), record.value()));
          }
          producer.flush();
          consumer.commitSync();
        }
      }
    }
  }
}
