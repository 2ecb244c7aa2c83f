package kiosko.cli.command;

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
public final class KioskoCommand {
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"kiosko " + KioskoCommand.class.getPackage().getImplementationVersion()};
    }
  }
}
