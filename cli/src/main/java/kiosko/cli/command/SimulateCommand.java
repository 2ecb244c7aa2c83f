package kiosko.cli.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.cli.job.KioskoJob;
import kiosko.cli.output.Figures;
import kiosko.cli.output.GuaranteeOutput;
import kiosko.cli.output.OutcomeOutput;
import kiosko.cli.output.Pages;
import kiosko.cli.output.ShellCommand;
import kiosko.cli.output.VerdictReport;
import kiosko.core.file.Folders;
import kiosko.core.time.Time;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.external.ExternalJob;
import kiosko.simulator.external.ExternalJobSettings;
import kiosko.simulator.external.ExternalOutcome;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.runner.Fault;
import kiosko.simulator.runner.Outcome;
import kiosko.simulator.runner.RunContext;
import kiosko.simulator.runner.Scenario;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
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
  private static final long DEFAULT_ORDERS = 500_000;
  private static final long DEFAULT_EXTERNAL_JOB_ORDERS = 100_000;

  @Option(
      names = "--faults",
      paramLabel = "FAULT",
      split = ",",
      description =
          "kill-job, kill-producer, kill-broker, pause-job, add-partitions, change-dimensions, lose-checkpoint, all or none. Default: all; with --job, the first four, or three with --job-kill.")
  List<String> faultNames = new ArrayList<>();

  @Option(
      names = "--outage",
      paramLabel = "TIME",
      description = "How long a killed broker stays away. Default: 1 to 4 s, by the seed.")
  @Nullable Duration outage;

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
    html.requireWritable();
    junit.prepare(spec.name());
    Optional<ExternalJobSettings> external =
        job.settings(
            faultNames, faults -> traffic.scenario(faults, DEFAULT_EXTERNAL_JOB_ORDERS, outage));
    return external.isPresent() ? testExternalJob(external.get()) : testKioskoJob();
  }

  private int testKioskoJob() throws IOException {
    List<Fault> all = List.of(Fault.values());
    List<Fault> faults = faultNames.isEmpty() ? all : Fault.parse(faultNames, all);
    Scenario scenario = traffic.scenario(faults, DEFAULT_ORDERS, outage);
    RunContext run = newRun();
    Outcome outcome =
        KioskoJob.simulate(scenario, List.of(System.getProperty("kiosko.launcher")), run);
    return conclude(OutcomeOutput.of(outcome, repeatCommand()), run.folder(), run.folder());
  }

  private int testExternalJob(ExternalJobSettings settings) throws IOException {
    RunContext run = newRun();
    ExternalOutcome outcome = ExternalJob.simulate(settings, run);
    if (settings.output().kind() != OutputSpec.Kind.TOPIC) {
      tell("Delete " + Figures.path(settings.output().target()) + " before you run this again.");
    }
    // The verdict points to the job's log, so only the broker's files are deleted.
    Path brokerFiles = run.folder().resolve(EmbeddedBroker.FOLDER);
    return conclude(GuaranteeOutput.of(outcome, repeatCommand()), run.folder(), brokerFiles);
  }

  private int conclude(VerdictReport report, Path folder, Path deletedAfterAPass)
      throws IOException {
    print(json.choose(report::json, report::lines));
    html.write(() -> Pages.of(report, repeatCommand()));
    junit.write(spec.name(), report);
    if (report.ok() && !keep) {
      Folders.delete(deletedAfterAPass);
    } else {
      tell("The run's data and logs are in " + Figures.path(folder) + ".");
    }
    return ExitCode.of(report.ok());
  }

  private RunContext newRun() throws IOException {
    Path folder = Files.createTempDirectory(Files.createDirectories(dir), "simulation-");
    return new RunContext(folder.toAbsolutePath(), this::tell, stopOnSignal(), Time.SYSTEM);
  }

  private String repeatCommand() {
    CommandLine.ParseResult parsed = spec.commandLine().getParseResult();
    List<String> given = spec.root().commandLine().getParseResult().originalArgs();
    List<String> arguments =
        new ArrayList<>(given.subList(given.indexOf(spec.name()) + 1, given.size()));
    if (!parsed.hasMatchedOption("--seed")) {
      arguments.addAll(List.of("--seed", Long.toString(traffic.dataSet().seed())));
    }
    return ShellCommand.of(spec.name(), arguments);
  }
}
