package kiosko.tests.process;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import kiosko.cli.job.KioskoJob;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.producer.generate.Catalog;
import kiosko.producer.generate.DataSet;
import kiosko.producer.generate.Dirt;
import kiosko.producer.rate.RateProfile;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.runner.PlannedFault;
import kiosko.simulator.runner.RunContext;
import kiosko.simulator.runner.Scenario;
import kiosko.tests.fixture.Cli;
import kiosko.tests.fixture.Project;
import kiosko.tests.fixture.TestSpark;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SimulationTest {
  private final Path folder = Project.scratch("simulation");

  @Test
  void theJobSurvivesEveryFaultWithEveryKindOfDirt() {
    JsonNode outcome =
        Cli.run(
                folder,
                "simulate",
                "@" + Project.ROOT.resolve("scenarios/everything.args"),
                "--orders",
                "60k",
                "--duration",
                "100s",
                "--seed",
                3,
                "--json")
            .expect(0)
            .json();

    assertThat(outcome.get("faults"))
        .hasSize(12)
        .allSatisfy(fault -> assertThat(fault.get("recovery_seconds").asDouble()).isPositive());
    assertThat(outcome.get("enriched").asInt()).isGreaterThan(60_000);
    assertThat(outcome.get("duplicate").asInt()).isPositive();
    assertThat(outcome.get("repeat").asText()).contains("simulate", "--seed 3");
    assertThat(folder.resolve("kiosko-data")).isEmptyDirectory();
  }

  @Test
  void aJobWhoseRecoveryIsBrokenIsCaught() throws IOException {
    // Before each restart of the job, this winds the last commit record back to the start of
    // partition 0.
    Path broken =
        Project.write(
            folder.resolve("broken"),
            """
        #!/usr/bin/env bash
        last=$(ls "$OUT"/enriched/_delta_log/*.json 2>/dev/null | tail -n 1)
        if [ "$1" = enrich ] && [ -n "$last" ]; then
          sed -E -i.bak 's/(end\\\\":\\{\\\\"0\\\\":)[0-9]+/\\10/' "$last"
        fi
        KIOSKO_JAVA_OPTS="$KIOSKO_JAVA_OPTS QUICK" exec "LAUNCHER" "$@"
        """
                .replace("$OUT", folder.resolve("run/orders").toString())
                .replace("QUICK", Cli.QUICK_JVM)
                .replace("LAUNCHER", Project.LAUNCHER.toString()));
    assertThat(TestSpark.session()).isNotNull();
    // Late enough for the job to have committed, also on a busy machine.
    List<PlannedFault> faults =
        List.of(
            new PlannedFault(Fault.KILL_JOB, 15_000, Long.MAX_VALUE, 0),
            new PlannedFault(Fault.KILL_BROKER, Long.MAX_VALUE, Long.MAX_VALUE, 0));
    DataSet orders = DataSet.of(42, Catalog.KIOSKO, Dirt.NONE);

    Outcome outcome =
        KioskoJob.simulate(
            new Scenario(orders, null, 25_000, RateProfile.steady(1000), false, faults, null, true),
            List.of("bash", broken.toString()),
            new RunContext(folder.resolve("run"), progress -> {}, new StopSignal(), Time.SYSTEM));

    assertThat(outcome.ok()).isFalse();
    assertThat(outcome.verdict().doubled()).isPositive();
    assertThat(outcome.problems()).singleElement().asString().contains("kill-broker never fired");
  }
}
