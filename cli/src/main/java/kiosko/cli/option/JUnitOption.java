package kiosko.cli.option;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import kiosko.cli.output.JUnitReport;
import kiosko.cli.output.Json;
import kiosko.cli.output.VerdictReport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A verdict as a test report. */
public final class JUnitOption {
  @Option(
      names = "--junit",
      paramLabel = "FILE",
      description = "Also write the verdict as JUnit XML, for CI.")
  @Nullable Path file;

  /** A run that ends without a verdict leaves a report that says so. */
  public void prepare(String command) throws IOException {
    if (file != null) {
      HtmlOption.requireWritable(file, "--junit");
      String problem = "The run ended without a verdict; see its standard error.";
      write(
          command,
          new VerdictReport(problem, List.of(problem), Json.object().put("doubt", problem)));
    }
  }

  public void write(String command, VerdictReport report) throws IOException {
    if (file != null) {
      Files.writeString(file, JUnitReport.of(command, report));
    }
  }
}
