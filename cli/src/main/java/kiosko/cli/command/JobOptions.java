package kiosko.cli.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import kiosko.core.failure.RefusedException;
import kiosko.simulator.external.ExternalJobSettings;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.Scenario;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A user's job, for a simulation to run in place of Kiosko's. */
final class JobOptions {
  /** The default of {@code metadata.max.age.ms}: how long a client may miss a new partition. */
  private static final Duration METADATA_AGE = Duration.ofMinutes(5);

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
  Duration timeout = Duration.ofMinutes(2);

  @Mixin JobOutputOptions output = new JobOutputOptions();

  /** Empty unless a job is given. {@code scenarioOf} plans a run with the faults that it gets. */
  Optional<ExternalJobSettings> settings(
      List<String> faultNames, Function<List<Fault>, Scenario> scenarioOf) throws IOException {
    OutputSpec spec = output.spec().orElse(null);
    if (command == null && killCommand == null && spec == null) {
      return Optional.empty();
    }
    if (command == null || spec == null) {
      throw new RefusedException(
          "To test your own job, give both --job COMMAND and --job-output WHERE.");
    }
    Scenario scenario =
        scenarioOf.apply(ExternalJobSettings.faults(faultNames, killCommand != null));
    if (spec.kind() != OutputSpec.Kind.TOPIC
        && Files.exists(Path.of(spec.target()))
        && !PathUtils.isEmptyDirectory(Path.of(spec.target()))) {
      throw new RefusedException(
          "%s is not empty, and its rows would count as this run's. Delete it, or give another --job-output.",
          spec.target());
    }
    Duration extra = scenario.includes(Fault.ADD_PARTITIONS) ? METADATA_AGE : Duration.ZERO;
    return Optional.of(
        new ExternalJobSettings(
            scenario, command, killCommand, spec, timeout, output.settleTimeouts(extra)));
  }
}
