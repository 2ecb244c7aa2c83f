package kiosko.cli.option;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import kiosko.cli.output.JUnitReport;
import kiosko.cli.output.Judgement;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A verdict as a test report. */
public final class JUnitOption {
  @Option(
      names = "--junit",
      paramLabel = "FILE",
      description = "Also write the verdict as JUnit XML, for CI.")
  @Nullable Path file;

  /** An earlier run's report must not stand for a run that ends without one. */
  public void prepare() throws IOException {
    if (file != null) {
      HtmlOption.requireWritable(file, "--junit");
      Files.writeString(file, "");
    }
  }

  public void write(String command, Judgement judgement) throws IOException {
    if (file != null) {
      Files.writeString(file, JUnitReport.of(command, judgement));
    }
  }
}
