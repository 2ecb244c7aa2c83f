package kiosko.cli.option;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import kiosko.core.failure.RefusedException;
import kiosko.simulator.fault.Fault;
import kiosko.simulator.fault.Simulation;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.trial.TrialSettings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Someone else's job, for a simulation to run in place of Kiosko's. */
public final class JobOptions {
  /** Kafka's clients look for new partitions this seldom, unless told otherwise. */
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

  public boolean isGiven() {
    if ((command == null) != output.spec().isEmpty() || (command == null && killCommand != null)) {
      throw new RefusedException(
          "To test your own job, give both --job COMMAND and --job-output WHERE.");
    }
    return command != null;
  }

  /** The faults of these names, as they strike such a job. */
  public List<Fault> faults(List<String> names) {
    List<Fault> all = TrialSettings.allFaults(killCommand != null);
    // Few jobs claim to survive the loss of their state, and new partitions take minutes to show.
    List<Fault> usual =
        all.stream()
            .filter(fault -> fault != Fault.LOSE_CHECKPOINT && fault != Fault.ADD_PARTITIONS)
            .toList();
    return TrialSettings.injectionsOf(names.isEmpty() ? usual : Fault.parse(names, all));
  }

  public TrialSettings settings(Simulation.Settings run) throws IOException {
    OutputSpec spec = output.spec().orElseThrow();
    if (spec.kind() != OutputSpec.Kind.TOPIC
        && Files.exists(Path.of(spec.target()))
        && !org.apache.commons.io.file.PathUtils.isEmptyDirectory(Path.of(spec.target()))) {
      throw new RefusedException(
          "%s is not empty, and its rows would count as this run's. Delete it, or give another --job-output.",
          spec.target());
    }
    boolean addsPartitions =
        run.faults().stream().anyMatch(planned -> planned.fault() == Fault.ADD_PARTITIONS);
    return new TrialSettings(
        run,
        requireNonNull(command),
        killCommand,
        spec,
        timeout,
        output.patience(addsPartitions ? METADATA_AGE : Duration.ZERO));
  }
}
