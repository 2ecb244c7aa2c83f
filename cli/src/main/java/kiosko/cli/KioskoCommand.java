package kiosko.cli;

import kiosko.cli.command.BrokerCommand;
import kiosko.cli.command.CheckCommand;
import kiosko.cli.command.CompareCommand;
import kiosko.cli.command.CompletionCommand;
import kiosko.cli.command.DemoCommand;
import kiosko.cli.command.EnrichCommand;
import kiosko.cli.command.ExplainCommand;
import kiosko.cli.command.InitCommand;
import kiosko.cli.command.ProduceCommand;
import kiosko.cli.command.ReportCommand;
import kiosko.cli.command.SimulateCommand;
import kiosko.cli.command.StatusCommand;
import kiosko.cli.command.VerifyCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;

@Command(
    name = "kiosko",
    description = "Enriches a Kafka topic of orders exactly once with Spark, and proves it.",
    footer = "%nExample:%n  kiosko demo",
    mixinStandardHelpOptions = true,
    versionProvider = KioskoCommand.Version.class,
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      DemoCommand.class,
      BrokerCommand.class,
      ProduceCommand.class,
      EnrichCommand.class,
      VerifyCommand.class,
      StatusCommand.class,
      ReportCommand.class,
      InitCommand.class,
      CheckCommand.class,
      ExplainCommand.class,
      CompareCommand.class,
      SimulateCommand.class,
      CompletionCommand.class
    })
final class KioskoCommand {
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"kiosko " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
