package kiosko.cli.command;

import kiosko.cli.output.CheckOutput;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "check",
    header = "Read a pipeline and its files, and show how they are understood.",
    description = "It needs no broker.",
    footer = "  kiosko check --pipeline pipeline.yaml --from orders.csv")
final class CheckCommand extends BaseCommand {
  @Option(
      names = "--rows",
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "How many rows of each file to show. Default: 5.")
  long shown = 5;

  @Mixin PipelineOptions pipeline;
  @Mixin ReplayOptions replay;
  @Mixin JsonOption json;

  @Override
  public Integer call() {
    CheckOutput output = new CheckOutput(pipeline.load(), replay::orders, shown);
    print(json.choose(output::json, output::lines));
    return ExitCode.OK;
  }
}
