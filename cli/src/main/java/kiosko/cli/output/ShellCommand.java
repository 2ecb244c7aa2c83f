package kiosko.cli.output;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** A command line, quoted so that it can be pasted into a shell. */
public final class ShellCommand {
  private ShellCommand() {}

  /** Starts with the program as the user called it. */
  public static String of(String command, List<String> arguments) {
    return Stream.concat(
            Stream.of(System.getProperty("kiosko.command", "kiosko"), command), arguments.stream())
        .map(ShellCommand::quote)
        .collect(joining(" "));
  }

  private static String quote(String word) {
    return word.matches("[\\w./:=,%@+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
