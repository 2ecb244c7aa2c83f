package kiosko.cli.command;

import static kiosko.core.text.Text.oneLine;

import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import kiosko.core.time.StopSignal;
import org.jline.utils.Signals;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What every command has: help, and its two output streams. */
@Command(
    sortOptions = false,
    abbreviateSynopsis = true,
    footerHeading = "%nExample:%n",
    descriptionHeading = "%n",
    optionListHeading = "%n")
abstract class BaseCommand implements Callable<Integer> {
  @CommandLine.Spec CommandLine.Model.CommandSpec spec;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.",
      order = 1000)
  boolean help;

  PrintWriter out() {
    return spec.commandLine().getOut();
  }

  PrintWriter err() {
    return spec.commandLine().getErr();
  }

  /** Prints results, with any control characters of users' text spelt out. */
  void print(List<String> lines) {
    lines.forEach(line -> out().println(oneLine(line)));
  }

  void tell(String progress) {
    err().println(oneLine(progress));
  }

  /** Raised by Ctrl-C or SIGTERM. A second signal ends the process at once, which loses nothing. */
  static StopSignal stopOnSignal() {
    StopSignal stop = new StopSignal();
    for (String signal : List.of("INT", "TERM")) {
      Signals.register(
          signal,
          () -> {
            if (stop.isRaised()) {
              Runtime.getRuntime().halt(ExitCode.FAILED);
            }
            stop.raise();
          });
    }
    return stop;
  }
}
