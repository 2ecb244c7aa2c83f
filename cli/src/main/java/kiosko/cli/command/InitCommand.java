package kiosko.cli.command;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import kiosko.cli.output.ShellCommand;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.core.failure.RunFailedException;
import kiosko.inputs.draft.PipelineDraft;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "init",
    header = "Draft a pipeline file from CSV files.",
    description = "It guesses the types, the id and the joins, and never overwrites a file.",
    footer = "  kiosko init orders.csv stores.csv products.csv")
final class InitCommand extends BaseCommand {
  @Parameters(index = "0", paramLabel = "ORDERS.csv", description = "Some orders.")
  Path orders;

  @Parameters(
      index = "1..*",
      paramLabel = "DIMENSION.csv",
      description = "The tables to join them to.")
  List<Path> dimensions = new ArrayList<>();

  @Option(
      names = "--pipeline",
      paramLabel = "FILE",
      description = "The file to write, or - for standard output. Default: pipeline.yaml.")
  Path file = Path.of("pipeline.yaml");

  @Mixin CsvOptions csv;

  @Override
  public Integer call() {
    PipelineDraft draft =
        new PipelineDraft(
            orders, dimensions, file.toAbsolutePath().resolveSibling(""), csv.settings());
    draft.doubts().forEach(this::tell);
    if (file.toString().equals("-")) {
      print(draft.text().lines().toList());
      return ExitCode.OK;
    }
    try {
      Files.writeString(file, draft.text(), StandardOpenOption.CREATE_NEW);
    } catch (FileAlreadyExistsException e) {
      throw new RefusedException(
          e, "%s exists, and init overwrites nothing. Name another file with --pipeline.", file);
    } catch (IOException e) {
      throw new RunFailedException(e, "Cannot write %s: %s.", file, Causes.reason(e));
    }
    List<String> arguments =
        new ArrayList<>(List.of("--pipeline", file.toString(), "--from", orders.toString()));
    arguments.addAll(csv.arguments());
    print(
        List.of(
            "Wrote " + file + ". Read it, above all its id, and then:",
            "  " + ShellCommand.of("check", arguments),
            "  " + ShellCommand.of("demo", arguments)));
    return ExitCode.OK;
  }
}
