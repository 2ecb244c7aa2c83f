package kiosko.cli.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import kiosko.cli.output.HtmlPage;
import kiosko.core.failure.RefusedException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Also writes a result as an HTML page. */
final class HtmlOption {
  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Also write the result as one self-contained page.")
  @Nullable Path file;

  /** Call this before the work, so that a mistyped folder does not waste a long run. */
  void requireWritable() {
    if (file != null) {
      requireWritable(file, "--html");
    }
  }

  static void requireWritable(Path file, String option) {
    if (Files.isDirectory(file) || !Files.isWritable(file.toAbsolutePath().resolveSibling(""))) {
      throw new RefusedException(
          "Cannot write %s: %s needs a file in a folder that exists and can be written.",
          file, option);
    }
  }

  void write(Supplier<HtmlPage> page) throws IOException {
    if (file != null) {
      Files.writeString(file, page.get().render());
    }
  }
}
