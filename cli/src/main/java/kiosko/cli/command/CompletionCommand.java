package kiosko.cli.command;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    header = "Print the completion script for bash and zsh.",
    footer = "  eval \"$(kiosko completion)\"")
final class CompletionCommand extends BaseCommand {
  @Override
  public Integer call() {
    out().println(AutoComplete.bash("kiosko", spec.root().commandLine()));
    return ExitCode.OK;
  }
}
