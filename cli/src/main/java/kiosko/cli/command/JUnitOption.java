package kiosko.cli.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import kiosko.cli.output.JUnitReport;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A verdict as a test report. */
final class JUnitOption {
  @Option(
      names = "--junit",
      paramLabel = "FILE",
      description = "Also write the verdict as JUnit XML, for CI.")
  @Nullable Path file;

  /** Writes a failing report first, which stays if the run ends without a verdict. */
  void prepare(String command) throws IOException {
    if (file != null) {
      HtmlOption.requireWritable(file, "--junit");
      Files.writeString(file, JUnitReport.withoutVerdict(command));
    }
  }

  void write(IOSupplier<String> report) throws IOException {
    if (file != null) {
      Files.writeString(file, report.get());
    }
  }
}
