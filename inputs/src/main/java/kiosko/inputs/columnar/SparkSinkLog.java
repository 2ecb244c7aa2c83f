package kiosko.inputs.columnar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import kiosko.schemas.wire.JsonTree;

/** Spark's file sink writes under final names, and commits a file by listing it in this log. */
public final class SparkSinkLog {
  private SparkSinkLog() {}

  /** Empty unless a Spark streaming query writes to the folder. */
  public static Optional<Path> in(Path folder) {
    return Optional.of(folder.resolve("_spark_metadata")).filter(Files::isDirectory);
  }

  /** The files that one entry commits. Its first line gives the log's version. */
  public static List<String> fileNames(Path entry) throws IOException {
    List<String> lines = new String(Files.readAllBytes(entry), UTF_8).lines().toList();
    if (lines.isEmpty() || !lines.get(0).matches("v\\d+")) {
      throw damaged(entry, 1);
    }
    List<String> names = new ArrayList<>();
    for (int i = 1; i < lines.size(); i++) {
      String name = fileName(lines.get(i));
      if (name.isEmpty()) {
        throw damaged(entry, i + 1);
      }
      names.add(name);
    }
    return names;
  }

  /** Empty if the line names no file. */
  private static String fileName(String line) {
    try {
      URI file = new URI(JsonTree.MAPPER.readTree(line).path("path").asText());
      String path = requireNonNullElse(file.getPath(), "");
      return path.substring(path.lastIndexOf('/') + 1);
    } catch (IOException | URISyntaxException | NumberFormatException e) {
      return "";
    }
  }

  private static IOException damaged(Path entry, int line) {
    return new IOException(
        "Spark's log of committed files is damaged at line " + line + " of " + entry);
  }
}
