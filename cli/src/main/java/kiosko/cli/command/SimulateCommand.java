package kiosko.cli.command;

import static kiosko.core.text.Text.format;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import kiosko.cli.job.KioskoJob;
import kiosko.cli.job.SparkSql;
import kiosko.cli.output.Figures;
import kiosko.cli.output.GuaranteeOutput;
import kiosko.cli.output.JUnitReport;
import kiosko.cli.output.OutcomeOutput;
import kiosko.cli.output.Pages;
import kiosko.cli.output.SeedsOutput;
import kiosko.cli.output.ShellCommand;
import kiosko.cli.output.VerdictReport;
import kiosko.core.failure.RefusedException;
import kiosko.core.file.Folders;
import kiosko.core.time.StopSignal;
import kiosko.core.time.Time;
import kiosko.producer.generate.Dirt;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.external.ExternalJob;
import kiosko.simulator.external.ExternalJobSettings;
import kiosko.simulator.external.ExternalOutcome;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.runner.RunContext;
import kiosko.simulator.runner.Scenario;
import kiosko.simulator.runner.UserInput;
import kiosko.tables.snapshot.DimensionSnapshot;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "simulate",
    header = "Crash a whole pipeline while orders flow, and say what it lost or doubled.",
    description = {
      "It starts a broker, a producer and a job of its own, and touches nothing else.",
      "With --job it tests your own job instead."
    },
    resourceBundle = "kiosko.cli.simulate",
    footer = {
      "  kiosko simulate --faults kill-job,kill-broker --duplicates 1%%",
      "  kiosko simulate @scenarios/everything.args --seed 7",
      "  kiosko simulate --job ./run-my-job.sh --job-output topic:enriched"
    })
final class SimulateCommand extends BaseCommand {
  private static final Scenario.Defaults DEFAULTS =
      new Scenario.Defaults(500_000, Duration.ofSeconds(10));

  @Option(
      names = "--faults",
      paramLabel = "FAULT",
      split = ",",
      description =
          "kill-job, kill-producer, kill-broker, pause-job, add-partitions, change-dimensions, lose-checkpoint, cut-network, slow-network, lose-reply, zombie, rebalance, all or none. Default: all; with --job, the first four, lose-reply and zombie.")
  List<String> faultNames = new ArrayList<>();

  @Option(
      names = "--outage",
      paramLabel = "TIME",
      description = "How long a killed broker stays away. Default: 1 to 4 s, by the seed.")
  @Nullable Duration outage;

  @Option(
      names = "--seeds",
      paramLabel = "1..20",
      converter = Seeds.Converter.class,
      description = "A run for each of these seeds, and one summary.")
  @Nullable Seeds seeds;

  @Option(
      names = "--pipeline",
      paramLabel = "FILE",
      description = "Your own pipeline. Without --from, orders are generated to fit it.")
  @Nullable Path pipeline;

  @Option(
      names = "--publish",
      description = "Have Kiosko's job also publish its rows to a topic, which is audited too.")
  boolean publish;

  @Mixin ReplayOptions replay;
  @Mixin TrafficOptions traffic;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Each run gets a new folder in here. Default: kiosko-data.")
  Path dir = TableOptions.dataFolder();

  @Option(names = "--keep", description = "Keep the run's folder even if it passes.")
  boolean keep;

  @Mixin JobOptions job;
  @Mixin HtmlOption html;
  @Mixin JUnitOption junit;
  @Mixin JsonOption json;

  @Override
  public Integer call() throws IOException {
    if (publish && (pipeline != null || job.command != null)) {
      throw new RefusedException(
          "--publish is for Kiosko's own job and pipeline. Yours publishes if it has the key publish.");
    }
    html.requireWritable();
    junit.prepare(spec.name());
    StopSignal stop = stopOnSignal();
    if (seeds == null || isGiven("--seed")) {
      VerdictReport report = simulate(stop);
      print(json.choose(report::json, report::lines));
      html.write(() -> Pages.of(report, repeatCommand()));
      junit.write(() -> JUnitReport.of(spec.name(), report));
      return ExitCode.of(report.ok());
    }
    if (job.resetCommand == null
        && job.outputSpec().filter(output -> output.kind() != OutputSpec.Kind.TOPIC).isPresent()) {
      throw new RefusedException(
          "Each of --seeds needs an empty output. Give a --job-reset command that empties it.");
    }
    List<SeedsOutput.Run> runs = new ArrayList<>();
    for (long seed : seeds.all()) {
      traffic.seed = seed;
      tell(format("Seed %d, run %d of %d.", seed, runs.size() + 1, seeds.all().size()));
      VerdictReport report = simulate(stop);
      tell(report.headline());
      runs.add(new SeedsOutput.Run(seed, report, repeatCommand()));
    }
    SeedsOutput summary = new SeedsOutput(runs);
    print(json.choose(summary::json, summary::lines));
    html.write(() -> Pages.of(summary));
    junit.write(() -> JUnitReport.of(spec.name(), summary));
    return ExitCode.of(summary.ok());
  }

  private VerdictReport simulate(StopSignal stop) throws IOException {
    return job.outputSpec().isPresent() ? testExternalJob(stop) : testKioskoJob(stop);
  }

  private VerdictReport testKioskoJob(StopSignal stop) throws IOException {
    UserInput input = input();
    List<Fault> all =
        Stream.of(Fault.values())
            .filter(fault -> input == null || fault != Fault.CHANGE_DIMENSIONS)
            .toList();
    List<Fault> faults = faultNames.isEmpty() ? all : Fault.parse(faultNames, all);
    Scenario scenario = scenario(input, faults, DEFAULTS);
    RunContext run = newRun(stop);
    Outcome outcome =
        KioskoJob.simulate(
            publish ? scenario.publishing() : scenario,
            List.of(System.getProperty("kiosko.launcher")),
            run);
    return cleanUp(OutcomeOutput.of(outcome, repeatCommand()), run.folder(), run.folder());
  }

  private VerdictReport testExternalJob(StopSignal stop) throws IOException {
    boolean probesResends = !isGiven("--duplicates");
    Dirt defaults = ExternalJobSettings.DEFAULT_DIRT;
    traffic.duplicates = probesResends ? defaults.duplicates() : traffic.duplicates;
    traffic.aborted = isGiven("--aborted") ? traffic.aborted : defaults.aborted();
    List<Fault> faults = ExternalJobSettings.faults(faultNames, job.killCommand != null);
    ExternalJobSettings settings =
        job.settings(scenario(input(), faults, ExternalJobSettings.DEFAULTS), probesResends);
    RunContext run = newRun(stop);
    ExternalOutcome outcome = ExternalJob.simulate(settings, new SparkSql(), run);
    if (settings.output().kind() != OutputSpec.Kind.TOPIC && job.resetCommand == null) {
      tell(
          "Empty "
              + (settings.output().isFolder()
                  ? Figures.path(settings.output().target())
                  : "the " + settings.output())
              + " before you run this again.");
    }
    // The verdict points to the job's log, so only the broker's files are deleted.
    return cleanUp(
        GuaranteeOutput.of(outcome, repeatCommand()),
        run.folder(),
        run.folder().resolve(EmbeddedBroker.FOLDER));
  }

  private Scenario scenario(
      @Nullable UserInput input, List<Fault> faults, Scenario.Defaults defaults) {
    boolean timedByClock = traffic.eventTime == TrafficOptions.EventTime.CLOCK;
    if (input != null) {
      traffic.requireTimesOfOneWeek();
    }
    Scenario.Pacing asked =
        new Scenario.Pacing(traffic.orders, traffic.rateProfile(), traffic.duration, timedByClock);
    return Scenario.plan(traffic.dataSet(), input, faults, outage, asked, defaults);
  }

  /** Null for Kiosko's own pipeline and orders. */
  private @Nullable UserInput input() {
    if (pipeline == null) {
      if (replay.from != null) {
        throw new RefusedException("--from needs the --pipeline that reads the file.");
      }
      return null;
    }
    if (isGiven("--data-set")) {
      throw new RefusedException(
          "--data-set has a pipeline of its own. Leave it out, or leave out --pipeline.");
    }
    if (replay.from != null
        && Stream.of("--unmatched", "--late", "--stores", "--products", "--skew")
            .anyMatch(this::isGiven)) {
      throw new RefusedException(
          "--from sends a file's rows as they are. Of the options for generated orders, it takes only --duplicates, --malformed and --aborted.");
    }
    // A mistake in it shows now, and not once the broker runs.
    DimensionSnapshot.load(PipelineFile.load(pipeline), null);
    return new UserInput(
        pipeline.toAbsolutePath().toString(),
        replay.from == null ? null : replay.from.toAbsolutePath().toString(),
        replay.csv.settings());
  }

  private VerdictReport cleanUp(VerdictReport report, Path folder, Path deletedAfterAPass)
      throws IOException {
    if (report.ok() && !keep) {
      Folders.delete(deletedAfterAPass);
    } else {
      tell("The run's data and logs are in " + Figures.path(folder) + ".");
    }
    return report;
  }

  private RunContext newRun(StopSignal stop) throws IOException {
    return RunContext.inNewFolder(dir, this::tell, stop, Time.SYSTEM);
  }

  private boolean isGiven(String option) {
    return spec.commandLine().getParseResult().hasMatchedOption(option);
  }

  /** Of the run with the seed in use. */
  private String repeatCommand() {
    List<String> given = spec.root().commandLine().getParseResult().originalArgs();
    List<String> arguments =
        new ArrayList<>(given.subList(given.indexOf(spec.name()) + 1, given.size()));
    if (seeds != null) {
      // One run's reports would replace those of all.
      for (String option : List.of("--seeds", "--junit", "--html")) {
        int place = arguments.indexOf(option);
        if (place >= 0) {
          arguments.subList(place, place + 2).clear();
        }
        arguments.removeIf(argument -> argument.startsWith(option + "="));
      }
    }
    job.outputSpec().ifPresent(output -> arguments.replaceAll(output::hidePasswords));
    if (!isGiven("--seed")) {
      arguments.addAll(List.of("--seed", Long.toString(traffic.seed)));
    }
    return ShellCommand.of(spec.name(), arguments);
  }
}
