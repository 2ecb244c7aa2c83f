package kiosko.cli.command;

import static kiosko.core.text.Text.oneLine;

import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import kiosko.core.time.StopSignal;
import kiosko.simulator.process.ChildProcess;
import org.jline.utils.Signals;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What every command has: help, its two streams, and {@code --json}. */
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

  /** Prints results. Users' text in them stays text. */
  void print(List<String> lines) {
    lines.forEach(line -> out().println(oneLine(line)));
  }

  void tell(String progress) {
    err().println(oneLine(progress));
  }

  /** Ctrl-C or SIGTERM raises it; a second ends the process at once, which is just as safe. */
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
    ChildProcess.whenParentEnds(stop::raise);
    return stop;
  }
}
