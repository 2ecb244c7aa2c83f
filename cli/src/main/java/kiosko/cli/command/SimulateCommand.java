package kiosko.cli.command;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import kiosko.audit.Audit;
import kiosko.audit.AuditSettings;
import kiosko.cli.html.Pages;
import kiosko.cli.option.HtmlOption;
import kiosko.cli.option.JUnitOption;
import kiosko.cli.option.JobOptions;
import kiosko.cli.option.JsonOption;
import kiosko.cli.option.TableOptions;
import kiosko.cli.option.TrafficOptions;
import kiosko.cli.output.Figures;
import kiosko.cli.output.GuaranteeOutput;
import kiosko.cli.output.OutcomeOutput;
import kiosko.cli.output.ShellCommand;
import kiosko.cli.output.VerdictReport;
import kiosko.core.file.Folders;
import kiosko.producer.generate.DataSet;
import kiosko.producer.rate.RateProfile;
import kiosko.simulator.broker.EmbeddedBroker;
import kiosko.simulator.fault.Fault;
import kiosko.simulator.fault.Outcome;
import kiosko.simulator.fault.PlannedFault;
import kiosko.simulator.fault.Simulation;
import kiosko.simulator.output.OutputSpec;
import kiosko.simulator.trial.FaultRunner;
import kiosko.simulator.trial.TrialOutcome;
import kiosko.simulator.trial.TrialSettings;
import kiosko.spark.session.SparkSettings;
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
public final class SimulateCommand extends BaseCommand {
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
    LogFile.orTemporary();
    html.requireWritable();
    junit.prepare(spec.name());
    return job.isGiven() ? testAnotherJob() : testOwnJob();
  }

  private int testOwnJob() throws IOException {
    List<Fault> all = List.of(Fault.values());
    Simulation.Settings settings =
        settings(faultNames.isEmpty() ? all : Fault.parse(faultNames, all), DEFAULT_ORDERS);
    Path folder = newFolder();
    Outcome outcome =
        Simulation.run(
            settings,
            (kafka, topic, out) ->
                Audit.run(AuditSettings.of(kafka, topic, out, SparkSettings.LOCAL), this::tell),
            folder,
            this::tell,
            stopOnSignal());
    return conclude(outcome, OutcomeOutput.of(outcome, repeatCommand()), folder, folder);
  }

  private int testAnotherJob() throws IOException {
    TrialSettings settings =
        job.settings(settings(job.faults(faultNames), DEFAULT_EXTERNAL_JOB_ORDERS));
    Path folder = newFolder();
    TrialOutcome outcome =
        FaultRunner.run(settings, traffic.dataSet(), folder, this::tell, stopOnSignal());
    if (settings.output().kind() != OutputSpec.Kind.TOPIC) {
      tell("Delete " + Figures.path(settings.output().target()) + " before you run this again.");
    }
    // The verdict points to the job's log, so that stays.
    return conclude(
        outcome.run(),
        GuaranteeOutput.of(outcome, repeatCommand()),
        folder,
        folder.resolve(EmbeddedBroker.FOLDER));
  }

  private int conclude(Outcome outcome, VerdictReport report, Path folder, Path deletedAfterAPass)
      throws IOException {
    print(json.choose(report::json, report::lines));
    html.write(() -> Pages.of(outcome, report));
    junit.write(spec.name(), report);
    if (report.ok() && !keep) {
      Folders.delete(deletedAfterAPass);
    } else {
      tell("The run's data and logs are in " + Figures.path(folder) + ".");
    }
    return ExitCode.of(report.ok());
  }

  private Path newFolder() throws IOException {
    return Files.createTempDirectory(Files.createDirectories(dir), "simulation-").toAbsolutePath();
  }

  private Simulation.Settings settings(List<Fault> faults, long usualOrders) {
    // A restarted producer would start its --duration again, so the run is fixed as a number of
    // orders.
    Duration duration = traffic.duration();
    RateProfile rateProfile = traffic.rateProfile();
    long orders =
        traffic
            .orders()
            .orElse(rateProfile == null || duration == null ? usualOrders : Long.MAX_VALUE);
    if (rateProfile != null && duration != null) {
      orders =
          Math.max(1, Math.min(orders, (long) rateProfile.dueBy(duration.toMillis() / 1000.0)));
    }
    double seconds =
        Math.max(1, requireNonNullElse(duration, PlannedFault.timeFor(faults)).toSeconds());
    long rate = (long) Math.ceil(rateProfile != null ? rateProfile.rate() : orders / seconds);
    DataSet dataSet = traffic.dataSet();
    return new Simulation.Settings(
        List.of(System.getProperty("kiosko.launcher")),
        traffic.arguments(orders, rate),
        orders,
        dataSet.catalog(),
        PlannedFault.schedule(faults, orders, dataSet.seed()),
        outage);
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
