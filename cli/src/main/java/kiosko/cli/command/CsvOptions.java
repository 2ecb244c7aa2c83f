package kiosko.cli.command;

import java.util.List;
import java.util.stream.Stream;
import kiosko.core.failure.Causes;
import kiosko.core.failure.RefusedException;
import kiosko.schemas.pipeline.CsvSettings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How to read a CSV file, where that cannot be found from the file itself. */
final class CsvOptions {
  @Option(
      names = "--encoding",
      paramLabel = "NAME",
      description = "The CSV file's encoding. Default: UTF-8, or what its byte-order mark says.")
  @Nullable String encoding;

  @Option(
      names = "--delimiter",
      paramLabel = "CHAR",
      description = "Default: found from the header.")
  @Nullable String delimiter;

  @Option(
      names = "--decimal-mark",
      paramLabel = "CHAR",
      description = "'.' or ','. Default: found from the values.")
  @Nullable String decimalMark;

  /** The options as they were given, for a command that follows this one. */
  List<String> arguments() {
    return Stream.of(
            Stream.ofNullable(encoding).map(value -> "--encoding=" + value),
            Stream.ofNullable(delimiter).map(value -> "--delimiter=" + value),
            Stream.ofNullable(decimalMark).map(value -> "--decimal-mark=" + value))
        .flatMap(given -> given)
        .toList();
  }

  CsvSettings settings() {
    try {
      return CsvSettings.of(encoding, delimiter, decimalMark, CsvSettings.Origin.COMMAND_LINE);
    } catch (IllegalArgumentException e) {
      throw new RefusedException(e, "%s.", Causes.reason(e));
    }
  }
}
