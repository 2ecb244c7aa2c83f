package kiosko.cli.command;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import kiosko.core.failure.RefusedException;
import kiosko.simulator.external.ExternalJobSettings;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.runner.Scenario;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A user's job, for a simulation to run in place of Kiosko's. */
final class JobOptions {

  @Option(
      names = "--job",
      paramLabel = "COMMAND",
      description = "Test your own job, which this shell command starts. Needs --job-output.")
  @Nullable String command;

  @Option(
      names = "--job-kill",
      paramLabel = "COMMAND",
      description =
          "Kills a job that --job starts elsewhere, such as in a container on the host's network.")
  @Nullable String killCommand;

  @Option(
      names = "--job-timeout",
      paramLabel = "TIME",
      description = "How long the job may take to write, after a start or a fault. Default: 2m.")
  Duration timeout = ExternalJobSettings.DEFAULT_TIMEOUT;

  @Option(
      names = "--job-reset",
      paramLabel = "COMMAND",
      description = "Runs before each run, to empty a folder or a database that the job writes to.")
  @Nullable String resetCommand;

  @Mixin JobOutputOptions output = new JobOutputOptions();

  /** Empty unless a job is given. */
  Optional<OutputSpec> outputSpec() {
    Optional<OutputSpec> spec = output.spec();
    if ((spec.isPresent() || command != null || killCommand != null || resetCommand != null)
        && (command == null || spec.isEmpty())) {
      throw new RefusedException(
          "To test your own job, give both --job COMMAND and --job-output WHERE.");
    }
    return spec;
  }

  ExternalJobSettings settings(Scenario scenario, boolean probesResends) {
    return new ExternalJobSettings(
        scenario,
        probesResends,
        List.of("sh", "-c", requireNonNull(command)),
        killCommand,
        resetCommand,
        outputSpec().orElseThrow(),
        timeout,
        output.settleTimeouts(ExternalJobSettings.extraTimeToSettle(scenario)));
  }
}
