package kiosko.cli.command;

import java.util.List;
import java.util.Optional;
import kiosko.cli.option.Converters;
import kiosko.cli.option.JsonOption;
import kiosko.cli.option.PipelineOptions;
import kiosko.cli.option.ReplayOptions;
import kiosko.cli.output.CheckOutput;
import kiosko.cli.output.FilePreview;
import kiosko.schemas.pipeline.PipelineFile;
import kiosko.tables.snapshot.DimensionSnapshot;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "check",
    header = "Read a pipeline and its files, and show how they are understood.",
    description = "It needs no broker.",
    footer = "  kiosko check --pipeline pipeline.yaml --from orders.csv")
public final class CheckCommand extends BaseCommand {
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
    LogFile.orTemporary();
    PipelineFile file = pipeline.load();
    DimensionSnapshot snapshot = DimensionSnapshot.load(file);
    List<FilePreview> dimensions =
        snapshot.loaded().dimensions().stream()
            .map(dimension -> FilePreview.of(dimension, file.resolve(dimension.spec()), shown))
            .toList();
    Optional<FilePreview> orders =
        replay.orders(file.pipeline()).map(rows -> FilePreview.of(rows, shown));
    print(
        json.choose(
            () -> CheckOutput.json(snapshot, dimensions, orders),
            () -> CheckOutput.lines(snapshot, dimensions, orders)));
    return ExitCode.OK;
  }
}
