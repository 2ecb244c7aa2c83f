package kiosko.tests.process;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import org.junit.jupiter.api.Test;

class TrialTest {
  @Test
  void aJobThatExitsOrNeverWritesIsReportedAsThatAndNotAsLosing() {
    String idle =
        "ls \"$KIOSKO_SCHEMA\" \"$KIOSKO_DIMENSIONS/dim_store.csv\" && ls -d \"$KIOSKO_STATE_DIR\" && echo \"$KIOSKO_BOOTSTRAP_SERVERS $KIOSKO_TOPIC $KIOSKO_OUTPUT\" && sleep 600";
    try (Cli silent = simulate(idle);
        Cli exiting = simulate("echo out of cheese; exit 7")) {
      JsonNode never = silent.finish().expect(1).json();
      JsonNode exited = exiting.finish().expect(1).json();

      assertThat(never.get("doubt").asText()).contains("never wrote");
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

  private static Cli simulate(String job) {
    return Cli.start(
        Project.scratch("trial"),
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
